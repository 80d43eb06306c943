// A version that awaits a decision, beside the active one.

import { path, request } from "../api.js";
import { count, h, number, percent, userText } from "../dom.js";
import { action, card, figure, hint, liveRegion, notice, table, warningList } from "../widgets.js";
import { coverageAt } from "./threshold.js";
import { activation, ancestor, settingsSince } from "./versions.js";

/** The newest trained version, if nobody has promoted it yet. */
export function candidateOf({ versions }) {
  const newest = versions.findLast(({ origin }) => origin?.kind !== "decision");
  return newest && !newest.promoted ? newest : null;
}

/** `job` made the `candidate`. The server may have forgotten it since. */
export function comparisonCard(candidate, job, context) {
  const { model, refresh } = context;
  const [{ version }, region] = [candidate, liveRegion()];
  const settings = settingsSince(candidate, model);
  const discard = async () => {
    await request("DELETE", path`models/${model.name}/versions/${version}`);
    refresh(`Version ${version} is discarded. Your corrections and label changes are kept.`);
  };
  const obstacle = whyNotCompared(candidate, job, model);
  return card(
    `Version ${version} beside version ${model.version}`,
    obstacle ? notice("warning", obstacle) : compared(job.result, settings, model, version),
    settings && hint("It takes on what you have saved under Judge since it was trained."),
    warningList(job?.warnings ?? []),
    h(
      "div",
      { class: "row" },
      activation(candidate, region, context, { class: "primary" }),
      action("Discard it", region, discard),
    ),
    region,
  );
}

function whyNotCompared({ origin }, job, model) {
  const trained = (number) => ancestor(number, model, ({ kind }) => kind !== "decision");
  if (!origin?.built_on)
    return "It was not built on another version, so none was compared with it.";
  if (trained(origin.built_on) !== trained(model.version)) {
    return `It was compared with version ${origin.built_on}, which no longer answers. Retrain to compare it with this one.`;
  }
  if (!job) return "Its comparison is no longer kept. Retrain for a new one.";
  return (
    !job.result.comparison && "No text was kept from both versions, so they cannot be compared."
  );
}

function compared({ comparison, report, built_on }, settings, model, version) {
  const { rows, old_accuracy, new_accuracy, noise, gained, lost, regressions = [] } = comparison;
  const columns = [
    { title: "Labels that changed most", cell: ({ label }) => userText(label) },
    { title: "Texts", numeric: true, minor: true, cell: (change) => number(change.rows) },
    { title: "Old F1", numeric: true, cell: ({ old_f1 }) => percent(old_f1) },
    { title: "New F1", numeric: true, cell: ({ new_f1 }) => percent(new_f1) },
    { title: "Change", numeric: true, cell: ({ old_f1, new_f1 }) => points(new_f1 - old_f1) },
  ];
  const changes = [...gained.slice(0, 3), ...lost.slice(0, 3)];
  const gain = new_accuracy - old_accuracy;
  const texts = `the same ${count(rows, "text")}, which neither had seen.`;
  return [
    h(
      "div",
      { class: "figures" },
      figure(
        percent(old_accuracy),
        `Version ${built_on}`,
        built_on === model.version ? "Answers now" : "Before your change under Judge",
      ),
      figure(percent(new_accuracy), `Version ${version}`, "Not answering yet"),
      figure(points(gain), "Points", verdict(gain, noise)),
      model.report && report && shareAnswered(model.report, report, settings),
    ),
    hint(
      model.multi_label
        ? `The mean F1 of a text's labels, which counts both missed and wrong ones, on ${texts}`
        : `The share right of ${texts}`,
    ),
    regressions.map((sentence) => notice("warning", sentence)),
    changes.length > 0 && table("Labels that changed most", columns, changes),
  ];
}

function shareAnswered(before, after, settings) {
  const wanted = settings?.target_precision;
  const share = wanted ? `≈ ${percent(coverageAt(wanted, after), 0)}` : percent(after.coverage);
  const isKnown = wanted || !settings;
  return isKnown && figure(share, "Would be answered", `${percent(before.coverage)} now`);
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
