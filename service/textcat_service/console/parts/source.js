// A chosen file, and how it is read. The server previews it after each change.

import { request } from "../api.js";
import { fill, h, userText } from "../dom.js";
import { plain, SETTINGS } from "../messages.js";
import {
  attempt,
  busy,
  card,
  field,
  fileDrop,
  hint,
  latestOnly,
  liveRegion,
  notice,
  warningList,
} from "../widgets.js";
import { chosenIn, firstRows, NOTHING_CHOSEN } from "./columns.js";

const SAID_BY_CONTROLS = /hierarchy=|for each row's time/;

/** The last file of each view, which is there again when one comes back. */
const kept = new Map();

/** Fields for how to read a file. `values()` gives them as a request takes them. */
export function fileSettings(names, given = {}, onchange = () => {}) {
  const input = (name) =>
    h("input", { name, value: given[name], dir: "auto", placeholder: "Found by itself", onchange });
  const inputs = names.map(input);
  const fields = inputs.map((each) => field(SETTINGS[each.name], each));
  return {
    element: h("details", h("summary", "File settings"), h("div", { class: "row fields" }, fields)),
    values: () => Object.fromEntries(inputs.map(({ name, value }) => [name, value || null])),
  };
}

/**
 * `onFile(file)` hears of a new file, and `onPreview(preview)` of each reading, with null while
 * there is none to go on with. `form()` gives the file and its settings as a request's fields.
 */
export function sourceCards({ labelled, title, note, summary, onFile, onPreview, signal }) {
  const [status, rows, settingsPlace] = [
    liveRegion(),
    h("div", { class: "contents" }),
    h("div", { class: "contents" }),
  ];
  const nextSignal = latestOnly(signal);
  let source = kept.get(labelled);

  function present(preview) {
    const focused = document.activeElement.id;
    const { obstacle, columns, warnings, text_columns } = preview;
    fill(
      status,
      obstacle
        ? notice("error", plain(obstacle))
        : notice("success", userText(source.file.name), summary(preview)),
    );
    const onChoice = (chosen) => choose(chosen, preview);
    // A file of lines has commas, but no columns to choose among.
    const hasChoice = obstacle || text_columns.every((name) => columns.includes(name));
    fill(
      rows,
      hasChoice &&
        columns.length > 0 &&
        card(
          "First rows",
          hint(
            labelled ? "Check what each column is used for." : "Check which columns hold the text.",
          ),
          firstRows(preview, source, onChoice, labelled),
          warningList(warnings.filter((each) => !SAID_BY_CONTROLS.test(each))),
        ),
    );
    onPreview(obstacle ? null : preview);
    document.getElementById(focused)?.focus();
  }

  const read = (changes) =>
    attempt(status, async () => {
      kept.set(labelled, (source = { ...source, ...changes }));
      onPreview(null);
      fill(status, busy(["Reading ", userText(source.file.name)]));
      const form = { ...fields(), labelled };
      const preview = await request("POST", "preview", { form, signal: nextSignal() });
      if (preview.rows) Object.assign(source, chosenIn(preview, source));
      present(preview);
    });

  // The server would fill an emptied role with a guess, which the user would then have to undo.
  function choose(chosen, preview) {
    const hasLabel = !labelled || chosen.label.length + chosen.levels.length > 0;
    const missing = chosen.text.length ? !hasLabel && "label" : "text";
    if (!missing || !preview.text_columns.length) return read(chosen);
    nextSignal();
    Object.assign(source, chosen);
    present({ ...preview, obstacle: `Choose the column that holds the ${missing}.` });
  }

  function showSettings() {
    const names = Object.keys(SETTINGS).slice(0, labelled ? 3 : 2);
    const settings = fileSettings(names, source, () => readAfresh(settings.values()));
    fill(settingsPlace, settings.element);
  }

  function readAfresh(changes) {
    fill(rows);
    read({ ...NOTHING_CHOSEN, ...changes });
  }

  function open(file) {
    source = { file };
    onFile(file);
    showSettings();
    readAfresh({});
  }

  // A date that the server found is left for it to find again, so that it can also do without.
  function fields() {
    const { reasons, time, declinesTime, ...rest } = source;
    const isFound = time.some((name) => reasons[name]);
    return { ...rest, time: declinesTime && !time.length ? "false" : isFound ? null : time };
  }

  if (source) {
    queueMicrotask(() => {
      onFile(source.file);
      showSettings();
      read({});
    });
  }
  return {
    element: [card("Your file", fileDrop(title, note, open), status, settingsPlace), rows],
    form: fields,
    /** Once a file has served, a later visit starts afresh. */
    forget: (file) => kept.get(labelled)?.file === file && kept.delete(labelled),
  };
}
