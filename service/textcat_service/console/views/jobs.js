// Recent jobs of all models, with their errors and their files.

import { download, path } from "../api.js";
import { fill, h, moment, userText } from "../dom.js";
import { followJob, recentJobs, unfinished } from "../jobs.js";
import { plain } from "../messages.js";
import { action, attempt, hint, liveRegion, notice } from "../widgets.js";

const KINDS = {
  train: "Training",
  score: "Labelling a file with",
  audit: "Checking the labels of",
  compare: "Comparing methods",
};

export async function show({ signal }) {
  const jobs = await recentJobs({ limit: 50 }, signal);
  const items = jobs.map((job) => item(job, signal));
  return [
    h("h1", "Recent jobs"),
    items.length ? h("ul", { class: "card jobs" }, items) : hint("Nothing has run lately."),
  ];
}

function item(job, signal) {
  const region = liveRegion();
  if (unfinished(job)) {
    attempt(region, async () => {
      const finished = await followJob(region, job, signal);
      if (finished) fill(region, outcome(finished));
    });
  } else fill(region, outcome(job));
  const title = job.model
    ? [KINDS[job.kind], " ", userText(job.model)]
    : KINDS[job.kind].replace(/ of$/, " of a file");
  return h("li", h("div", h("strong", title), h("small", moment(job.created_at))), region);
}

function outcome({ id, kind, model, version, status, error }) {
  if (error) return notice("error", plain(error.detail));
  if (status === "cancelled") return hint("Cancelled");
  if (kind === "score") {
    const region = liveRegion();
    const save = action("Download the file", region, () => download(path`jobs/${id}/file`));
    return [h("div", save), region];
  }
  if (!model) return hint("Done");
  const words = kind === "train" ? `Made version ${version}` : "Review what it found";
  return h("a", { href: path`#/models/${model}/improve` }, words);
}
