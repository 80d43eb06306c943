// Recent traffic beside training, which shows when the texts have changed.

import { count, h, percent, userText } from "../dom.js";
import { bar, card, hint, table } from "../widgets.js";

export function trafficCard({ training, recent }) {
  if (!recent) {
    return card(
      "Recent traffic",
      hint(
        "No program has sent this version a text in the last seven days. Texts that you try here do not count.",
      ),
    );
  }
  const [before, now] = [training, recent].map(
    (profile) => new Map(Object.entries(profile?.labels ?? {})),
  );
  const shift = (row) => Math.abs(row.now - (row.before ?? 0));
  const labels = [...new Set([...before.keys(), ...now.keys()])]
    .map((label) => ({
      name: userText(label),
      before: before.get(label),
      now: now.get(label) ?? 0,
    }))
    .sort((a, b) => shift(b) - shift(a));
  const signs = [
    { name: "Left to a person", before: training?.abstained, now: recent.abstained },
    { name: "Unknown words", before: training?.unknown_words, now: recent.unknown_words },
  ];
  return card(
    "Recent traffic",
    hint(
      `${count(recent.texts, "text")} in the last seven days, beside training. If these move far apart, review some recent texts and retrain.`,
    ),
    sideBySide("Sign of change", signs),
    sideBySide("Label given", labels),
  );
}

function sideBySide(title, rows) {
  const greatest = rows.reduce((most, { before, now }) => Math.max(most, before ?? 0, now), 0.01);
  const bars = ({ before, now }) =>
    h("div", { class: "pair" }, bar((before ?? 0) / greatest), bar(now / greatest));
  const columns = [
    { title, cell: ({ name }) => name },
    {
      title: h("span", { class: "key before" }, "Training"),
      numeric: true,
      cell: ({ before }) => percent(before),
    },
    {
      title: h("span", { class: "key" }, "Recent"),
      numeric: true,
      cell: ({ now }) => percent(now),
    },
    { title: "", wide: true, cell: bars },
  ];
  return table(title, columns, rows);
}
