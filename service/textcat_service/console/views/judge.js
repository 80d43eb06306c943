// How far the model can be trusted: overall, for each label, and on recent traffic.

import { get, path } from "../api.js";
import { confusionChart } from "../charts.js";
import { count, fill, h, number, percent, sureness, userText } from "../dom.js";
import { folded, levelsCard } from "../parts/levels.js";
import { ranksCard } from "../parts/ranks.js";
import { recallCard } from "../parts/recall.js";
import { thresholdCard } from "../parts/threshold.js";
import { trafficCard } from "../parts/traffic.js";
import {
  attempt,
  bar,
  busy,
  card,
  figure,
  hint,
  liveRegion,
  notice,
  passage,
  showDialog,
  table,
  warningList,
} from "../widgets.js";

const TEXTS_SHOWN = 50;
const SMALL_SHARE = 0.2; // of the largest label's texts
const SPLITS = {
  given: "Texts from a later time or another source usually do worse.",
  shuffled:
    "Each was judged by a model of the others. Texts from a later time or another source usually do worse.",
  later_rows: "They are the latest ones, judged by a model of the earlier ones.",
  other_groups: "Each group was judged by a model of the other groups.",
};

export function show(context) {
  const { model } = context;
  const { report, warnings, drift } = model;
  if (!report) {
    return [
      notice(
        "info",
        "This model has no figures yet. ",
        model.unlabelled
          ? h("a", { href: path`#/models/${model.name}/label` }, "Label some texts to measure it.")
          : "Train it with more texts, and with calibrate on.",
      ),
      warningList(warnings.filter((each) => !each.includes("no accuracy to report"))),
      drift && trafficCard(drift),
    ];
  }
  const details = h("div", { class: "contents" });
  const showLevel = (level) => {
    const shown = level ? folded(report, model.options.hierarchy, level) : report;
    // The texts of a cell are kept by whole labels.
    const onSelect = drift && !level && ((cell) => showTexts(model, cell, context.signal));
    fill(details, labelsCard(shown), confusionCard(shown, onSelect));
  };
  showLevel(0);
  return [
    overview(model),
    ranksCard(model),
    report.curve.length > 0 && thresholdCard(context),
    drift && report.curve.length > 0 && recallCard(context),
    report.per_level?.length > 1 && levelsCard(report, !model.multi_label && showLevel),
    details,
    drift && trafficCard(drift),
  ];
}

function overview({ report, warnings, multi_label }) {
  const { accuracy, macro_f1, coverage, precision, measured_on } = report;
  return card(
    "Overall",
    !multi_label && smallLabels(report),
    h(
      "div",
      { class: "figures" },
      figure(
        percent(accuracy),
        "Accuracy",
        multi_label ? "Texts with all labels right" : "Best guesses that are right",
      ),
      report.baseline !== undefined &&
        figure(percent(report.baseline), "Baseline", "Always the commonest label"),
      figure(percent(macro_f1), "Mean F1", "With every label counted alike"),
      figure(percent(coverage), "Answered", "Any others are left to a person"),
      figure(percent(precision), "Precision", "Answers that are right"),
    ),
    hint(
      `Measured on ${count(measured_on.rows, "text")} that the model had not seen. `,
      SPLITS[measured_on.split] ?? SPLITS.given,
    ),
    caveats(report).map((sentence) => hint(sentence)),
    warningList(warnings),
  );
}

/** Accuracy hardly shows the small labels, so the weakest of them come before it. */
function smallLabels({ per_label }) {
  const labels = Object.entries(per_label).filter(([, { support }]) => support > 0);
  const largest = labels.reduce((most, [, { support }]) => Math.max(most, support), 0);
  return labels
    .filter(([, { support }]) => support <= SMALL_SHARE * largest)
    .sort(([, a], [, b]) => a.recall - b.recall || b.support - a.support)
    .slice(0, 3)
    .map(([label, { recall, support }]) =>
      h(
        "p",
        "The small label ",
        userText(label),
        ` is found in ${percent(recall)} of its ${count(support, "text")}.`,
      ),
    );
}

/** The report of a version from 0.1.0 has none of these figures. */
function caveats({ accuracy, accuracy_interval, shuffled_accuracy, repeats }) {
  return [
    accuracy_interval &&
      `The accuracy is probably between ${percent(accuracy_interval[0])} and ${percent(accuracy_interval[1])}.`,
    shuffled_accuracy > accuracy + 0.01 &&
      `Shuffled texts would have suggested ${percent(shuffled_accuracy)}.`,
    repeats?.share >= 0.05 &&
      `${percent(repeats.share)} of the texts repeat another, or nearly. The accuracy is ${percent(repeats.accuracy)} on repeats, and ${percent(repeats.unseen_accuracy)} on new texts.`,
  ].filter(Boolean);
}

function labelsCard({ per_label }) {
  const rows = Object.entries(per_label).map(([label, figures]) => ({ label, ...figures }));
  rows.sort((a, b) => b.measured - a.measured || a.f1 - b.f1 || b.support - a.support);
  const share = (title, name) => ({
    title,
    numeric: true,
    cell: (row) => percent(row.measured ? row[name] : null),
  });
  const columns = [
    { title: "Label", cell: ({ label }) => userText(label) },
    { title: "Texts", numeric: true, minor: true, cell: ({ support }) => number(support) },
    share("Precision", "precision"),
    share("Recall", "recall"),
    { ...share("F1", "f1"), minor: true },
    { title: "", wide: true, cell: ({ f1 }) => bar(f1) },
  ];
  return card(
    "Each label",
    hint(
      "The weakest come first. Precision is how often the label is right when it is given, recall is how many of its texts get it, and F1 joins the two.",
    ),
    table("Figures for each label", columns, rows),
  );
}

function confusionCard(report, onSelect) {
  return card(
    "What is taken for what",
    onSelect && hint("Choose a cell to read its texts. The arrow keys move between cells."),
    h("div", { class: "sideways" }, confusionChart(report, { onSelect })),
  );
}

function showTexts({ name, version }, { label, guess, rows }, signal) {
  const region = fill(liveRegion(), busy("Finding the texts"));
  const outcome = label === guess ? ", guessed right" : [" taken for ", userText(guess)];
  showDialog([userText(label), outcome], region, signal);
  attempt(region, async () => {
    const query = { label, guess, version, limit: TEXTS_SHOWN };
    const { examples } = await get(path`models/${name}/confusion`, { query, signal });
    const isWhole = examples.length >= Math.min(rows, TEXTS_SHOWN);
    const item = ({ id, text, confidence }) =>
      h("li", passage(text), h("small", userText(id), ` · ${sureness(confidence)}`));
    fill(
      region,
      hint(
        examples.length < rows && `${number(examples.length)} of `,
        `${count(rows, "text")}.`,
        !isWhole && " The others are not among the model's stored examples.",
      ),
      h("ul", { class: "texts" }, examples.map(item)),
    );
  });
}
