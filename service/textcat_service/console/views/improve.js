// Correct labels, retrain on them, and choose the version that answers.

import { get, path, request } from "../api.js";
import { fill, h, percent } from "../dom.js";
import { followJob, runJob, unfinished } from "../jobs.js";
import { comparisonCard } from "../parts/comparison.js";
import { reviewQueue } from "../parts/queue.js";
import { renamings } from "../parts/renamings.js";
import { versionsCard } from "../parts/versions.js";
import {
  action,
  attempt,
  busy,
  card,
  fileDrop,
  hint,
  latestOnly,
  liveRegion,
  readOnlyNotice,
  textsLocator,
  warningList,
} from "../widgets.js";

export async function show(context) {
  const { model, signal } = context;
  if (!model.drift) return readOnlyNotice();
  const { jobs } = await get("jobs", { query: { model: model.name, kind: "train" }, signal });
  const candidate = await unpromoted(model, jobs, signal);
  const labels = renamings(model);
  return [
    candidate && comparisonCard(candidate, context),
    reviewCard(context),
    labels.element,
    retrainCard(labels, jobs.find(unfinished), context),
    versionsCard(context),
    h(
      "datalist",
      { id: "labels" },
      model.labels.map((label) => h("option", { value: label })),
    ),
  ];
}

/** The job of the newest version, if that was built on the active one and has not replaced it. */
async function unpromoted({ version, versions }, jobs, signal) {
  const newest = jobs.find((job) => job.version === versions.at(-1).version);
  if (!newest || newest.version === version) return null;
  const job = await get(path`jobs/${newest.id}`, { signal });
  return job.result.built_on === version ? job : null;
}

function reviewCard({ model, signal }) {
  const [region, queue] = [liveRegion(), h("div", { class: "stack" })];
  const locator = textsLocator();
  const nextSignal = latestOnly(signal);
  const start = (items, ifNone) => {
    fill(queue, items.length ? reviewQueue(model, items) : hint(ifNone));
    queue.firstChild.focus();
  };
  const findWrong = async () => {
    fill(queue);
    const job = await runJob(region, path`models/${model.name}/audit`, { signal: nextSignal() });
    if (job) start(job.result.suspects.map(ofSuspect), "No label looks wrong.");
  };
  const findUncertain = (file) =>
    attempt(region, async () => {
      fill(queue);
      fill(region, busy("Looking for the least certain texts"));
      const route = path`models/${model.name}/uncertain`;
      const form = { file, ...locator.form() };
      const reply = await request("POST", route, { form, signal: nextSignal() });
      fill(region, warningList(reply.warnings));
      start(reply.texts.map(ofDoubt), "The file has no texts.");
    });
  return card(
    "Review",
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack start" },
        hint(
          "Some of the labels that it learnt from may be wrong. Each is checked by a model that has not seen it.",
        ),
        action("Find probably wrong labels", region, findWrong),
      ),
      h(
        "div",
        { class: "stack" },
        fileDrop(
          "Or drop a file of new texts",
          "Labelling the least certain ones teaches it most.",
          findUncertain,
        ),
        locator.element,
      ),
    ),
    region,
    queue,
  );
}

function ofSuspect({ id, text, label, suggested_label }) {
  const [given, suggested] = [[label].flat(), [suggested_label].flat()];
  const note = (each) => (given.includes(each) ? "its label now" : "suggested");
  const choices = [...new Set([...suggested, ...given])].map((each) => ({
    label: each,
    note: note(each),
  }));
  return { id, text, choices, labels: given };
}

function ofDoubt({ text, prediction: { ranking, labels } }) {
  const choices = ranking.map(({ label, probability }) => ({
    label,
    note: probability !== null && percent(probability, 0),
  }));
  return { text, choices, labels };
}

function retrainCard(labels, running, { model, signal, refresh }) {
  const region = liveRegion();
  const finish = (job) => job && refresh(`Version ${job.version} is trained.`);
  const retrain = async () => {
    const json = { label_map: labels.changes(), activate: false };
    finish(await runJob(region, path`models/${model.name}/retrain`, { json, signal }));
  };
  if (running) attempt(region, async () => finish(await followJob(region, running, signal)));
  return card(
    "Retrain",
    hint(
      "Makes a new version from your corrections and label changes. You compare it with the present one before it answers anything.",
    ),
    h("div", { class: "row" }, action("Retrain", region, retrain, { class: "primary" })),
    region,
  );
}
