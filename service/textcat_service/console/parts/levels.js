// A taxonomy's figures at each depth, and its report folded up to one.

import { h, number, percent } from "../dom.js";
import { card, field, hint, table } from "../widgets.js";

/** `onLevel` is given the depth to show, or 0 for whole labels. */
export function levelsCard({ per_level }, onLevel) {
  const share = (title, name) => ({ title, numeric: true, cell: (row) => percent(row[name]) });
  const columns = [
    { title: "Level", cell: ({ level }) => String(level) },
    { title: "Texts", numeric: true, minor: true, cell: ({ rows }) => number(rows) },
    share("Accuracy", "accuracy"),
    share("Answered", "coverage"),
    share("Precision", "precision"),
  ];
  const choice =
    onLevel &&
    h(
      "select",
      { onchange: ({ target }) => onLevel(Number(target.value)) },
      h("option", { value: 0 }, "Whole labels"),
      per_level.slice(0, -1).map(({ level }) => h("option", { value: level }, `Level ${level}`)),
    );
  return card(
    "Each level",
    hint("A guess can be right about the branch, and wrong further down."),
    table("Figures for each level", columns, per_level),
    choice && h("div", { class: "row fields" }, field("Fold the labels below to", choice)),
  );
}

/** The `per_label` and `confusion` of a report with one label for each text, cut at a depth. */
export function folded({ confusion }, separator, level) {
  const branch = (label) => label.split(separator).slice(0, level).join(separator);
  const [cells, totals] = [Object.create(null), Object.create(null)];
  const total = (label) => (totals[label] ??= { support: 0, given: 0, right: 0 });
  for (const [label, guesses] of Object.entries(confusion)) {
    for (const [guess, rows] of Object.entries(guesses)) {
      const [own, other] = [label, guess].map(branch);
      const line = (cells[own] ??= Object.create(null));
      line[other] = (line[other] ?? 0) + rows;
      total(own).support += rows;
      total(other).given += rows;
      if (own === other) total(own).right += rows;
    }
  }
  const figures = ([label, { support, given, right }]) => [
    label,
    {
      support,
      measured: support > 0,
      precision: right / (given || 1),
      recall: right / (support || 1),
      f1: (2 * right) / (support + given),
    },
  ];
  return { confusion: cells, per_label: Object.fromEntries(Object.entries(totals).map(figures)) };
}
