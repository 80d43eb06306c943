// A retrained version beside the active one, judged on the same rows.

import { count, h, number, percent, userText } from "../dom.js";
import { card, figure, hint, liveRegion, notice, table, warningList } from "../widgets.js";
import { activation } from "./versions.js";

export function comparisonCard({ version, warnings, result: { comparison } }, context) {
  const [active, region] = [context.model.version, liveRegion()];
  return card(
    `Version ${version} beside version ${active}`,
    comparison
      ? compared(comparison, active, version)
      : notice("warning", "No text was kept from both versions, so they cannot be compared."),
    warningList(warnings),
    h("div", { class: "row" }, activation(version, region, context, { class: "primary" })),
    region,
  );
}

function compared(comparison, active, version) {
  const { rows, old_accuracy, new_accuracy, noise, gained, lost, regressions = [] } = comparison;
  const columns = [
    { title: "Labels that changed most", cell: ({ label }) => userText(label) },
    { title: "Texts", numeric: true, cell: (change) => number(change.rows) },
    { title: "Old F1", numeric: true, cell: ({ old_f1 }) => percent(old_f1) },
    { title: "New F1", numeric: true, cell: ({ new_f1 }) => percent(new_f1) },
    { title: "Change", numeric: true, cell: ({ old_f1, new_f1 }) => points(new_f1 - old_f1) },
  ];
  const changes = [...gained.slice(0, 3), ...lost.slice(0, 3)];
  return [
    h(
      "div",
      { class: "figures" },
      figure(percent(old_accuracy), `Version ${active}`, "Answers now"),
      figure(percent(new_accuracy), `Version ${version}`, "Not answering yet"),
      figure(
        points(new_accuracy - old_accuracy),
        "Points",
        verdict(new_accuracy - old_accuracy, noise),
      ),
    ),
    hint(`The share right of the same ${count(rows, "text")}, which neither had seen.`),
    regressions.map((sentence) => notice("warning", sentence)),
    changes.length > 0 && table("Labels that changed most", columns, changes),
  ];
}

function verdict(gain, noise) {
  if (Math.abs(gain) <= noise) return "No more than chance";
  return gain > 0 ? "Better" : "Worse";
}

function points(gain) {
  const size = Math.abs(100 * gain).toFixed(1);
  if (size === "0.0") return size;
  return h("span", { class: gain > 0 ? "gain" : "loss" }, gain > 0 ? "+" : "−", size);
}
