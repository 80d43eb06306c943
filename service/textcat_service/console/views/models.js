// The first page: every model, and any training that is under way or has failed.

import { get, getSample, path } from "../api.js";
import { h, moment, number, userText } from "../dom.js";
import { followJob, recentJobs, runJob, unfinished } from "../jobs.js";
import { action, attempt, card, hint, liveRegion, table } from "../widgets.js";

const FAILURE_SHOWN_MILLISECONDS = 3_600_000; // It stays under Jobs.

export async function show({ signal, refresh }) {
  const [{ models }, trainings] = await Promise.all([
    get("models", { signal }),
    recentJobs({ kind: "train" }, signal).catch(nullIfReadOnly),
  ]);
  const isLast = (job) => job === trainings.find(({ model }) => model === job.model);
  const isRecent = ({ created_at }) =>
    Date.now() - new Date(created_at) < FAILURE_SHOWN_MILLISECONDS;
  const running =
    trainings?.filter((job) => unfinished(job) || (job.error && isLast(job) && isRecent(job))) ??
    [];
  if (!models.length && !running.length) return welcome(signal);
  const train = h(
    "div",
    { class: "row" },
    h("a", { class: "button", href: "#/start" }, "Start without labels"),
    h("a", { class: "button primary", href: "#/train" }, "Train a model"),
  );
  return [
    h("div", { class: "page-title" }, h("h1", "Models"), trainings && train),
    running.map((job) => training(job, signal, refresh)),
    models.length > 0 && h("div", { class: "card" }, table("Models", COLUMNS, models)),
    !trainings && hint("This server only serves model files, so it cannot train or change them."),
  ];
}

const COLUMNS = [
  {
    title: "Name",
    cell: ({ name }) => h("a", { class: "name", href: path`#/models/${name}/try` }, userText(name)),
  },
  { title: "Labels", numeric: true, cell: ({ labels }) => number(labels.length) },
  { title: "Version", numeric: true, cell: ({ version }) => String(version) },
  { title: "Made", numeric: true, minor: true, cell: ({ created_at }) => moment(created_at) },
];

function nullIfReadOnly(error) {
  if (error.status !== 403) throw error;
  return null;
}

function training(job, signal, refresh) {
  const region = liveRegion();
  attempt(region, async () => {
    if (await followJob(region, job, signal)) refresh(`${job.model} is trained.`);
  });
  return card(`Training ${job.model}`, region);
}

function welcome(signal) {
  const region = liveRegion();
  const trainSample = async () => {
    const form = { name: "sample", file: await getSample() };
    if (await runJob(region, "train", { kind: "train", model: form.name }, { form, signal }))
      location.hash = "#/models/sample/try";
  };
  return h(
    "section",
    { class: "card stack welcome" },
    h("h1", "Turn a spreadsheet into a classifier"),
    h(
      "p",
      "Bring texts with their categories, such as tickets and their queues, or only the names of " +
        "the categories. textcat learns to sort new ones, and tells you how far to trust it.",
    ),
    h(
      "div",
      { class: "row" },
      h("a", { class: "button primary", href: "#/train" }, "Train on your file"),
      h("a", { class: "button", href: "#/start" }, "Start without labels"),
      action("Train the sample", region, trainSample),
    ),
    region,
    hint("The sample is a shop's support messages, written and labelled by a language model."),
  );
}
