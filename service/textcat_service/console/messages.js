// The server's messages also serve programs and the command line. These are the screen's words.

/** The fields under File settings. */
export const SETTINGS = { sheet: "Sheet", encoding: "Encoding", label_separator: "Between labels" };

const REWORDINGS = [
  [/ \(--[\w-]+, or \w+= in Python and over HTTP\)/g, ""],
  [/ ?\b(GET|POST) \/\S+( and \/\S+)? lists? them\./g, ""],
  [/POST \/models\/\S+ adds them\./, "Retrain under Improve to add them."],
  [/Send its documents to \/train.*/, "Train it on a file, or label some texts."],
  [/label some \d+ texts that suggest draws with the random setting/, "label some of its texts"],
  [/ To decline that, give the time setting the value false\./, ""],
  [/Name the column with the (text|label) setting/, "Choose it in the menu above its column"],
  [/the (text|label|time|group|fields|levels) setting/g, "the menus above the file's columns"],
  [
    /the (sheet|encoding|label_separator) setting/g,
    (_, name) => `“${SETTINGS[name]}” under File settings`,
  ],
  [/with label_map/g, "under Improve"],
  [/target_recall ([\d.]+) for/g, (_, share) => `Catching ${Math.round(100 * share)}% of`],
  [/target_precision ([\d.]+)/g, (_, share) => `a precision of ${+(100 * share).toFixed(1)}%`],
  [/held-out rows/g, "texts that it had not seen"],
  [
    /Some rows have labels that descriptions lacks/,
    "These labels were added to the first categories",
  ],
  [/Labels that only (descriptions or )?corrections have are not/, "These labels are not"],
];

export const plain = (message) =>
  REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
