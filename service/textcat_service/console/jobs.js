// Starting and following jobs. Leaving a view stops the following, but never the job or its upload.

import { get, isPassing, path, pause, Problem, request } from "./api.js";
import { fill, h } from "./dom.js";
import { action, busy, liveRegion, notice } from "./widgets.js";

const POLL_MILLISECONDS = 300;

/** The requests that are no job yet: still on their way, or refused after their view was left. */
export const uploads = new Set();

export const unfinished = ({ status }) => ["sending", "queued", "running"].includes(status);

/** The newest first. `query` may have a `model` and a `kind`. */
export async function recentJobs(query, signal) {
  const matches = (job) => ["model", "kind"].every((key) => !query[key] || query[key] === job[key]);
  const own = [...uploads].filter(matches).reverse();
  const { jobs } = await get("jobs", { query, signal });
  const arrived = new Set(own.map(({ id }) => id));
  const age = ({ status, created_at }) =>
    status === "sending" ? 0 : Date.now() - new Date(created_at);
  return [...own, ...jobs.filter(({ id }) => !arrived.has(id))].sort((a, b) => age(a) - age(b));
}

/** Starts a job, and follows it. `about` is its `kind` and `model`, for other views to show. */
export function runJob(region, route, about, { signal, ...body }) {
  const upload = { ...about, status: "sending", created_at: new Date() };
  uploads.add(upload);
  upload.sent = request("POST", route, { query: { wait: 0 }, ...body }).then(
    (job) => {
      uploads.delete(upload);
      upload.id = job.id;
      return job;
    },
    ({ status, message }) => {
      if (!signal.aborted) uploads.delete(upload);
      return Object.assign(upload, { status: "failed", error: { status, detail: message } });
    },
  );
  return followJob(region, upload, signal);
}

/** Resolves to the finished job with its result, or to null if it was cancelled. */
export async function followJob(region, job, signal) {
  if (job.status === "sending") {
    fill(region, busy("Sending"));
    job = await job.sent;
    signal.throwIfAborted();
  }
  const route = path`jobs/${job.id}`;
  const [stage, trouble] = [h("span"), liveRegion()];
  const progress = h("progress", { "aria-label": "Progress" });
  const cancel = action("Cancel", trouble, () => request("DELETE", route));
  if (unfinished(job)) fill(region, h("div", { class: "job" }, stage, progress, cancel), trouble);
  while (unfinished(job)) {
    const words = job.status === "queued" ? "Waiting its turn" : job.stage || "Starting";
    // Setting the same words again would have them read out again.
    if (stage.textContent !== words) stage.textContent = words;
    if (job.progress) progress.value = job.progress;
    await pause(POLL_MILLISECONDS);
    job = await get(route, { signal }).catch((error) => {
      // A job outlives a restart of the server.
      if (isPassing(error)) return { ...job, stage: "Reconnecting" };
      throw error;
    });
  }
  if (job.error) throw new Problem(job.error.status, job.error.detail);
  const cancelled = job.status === "cancelled";
  const hadFocus = region.contains(document.activeElement);
  const farewell = cancelled && notice("info", "Cancelled. Nothing has changed.");
  fill(region, farewell);
  // The button is gone, and would take the keyboard's place on the page with it.
  if (farewell && hadFocus) Object.assign(farewell, { tabIndex: -1 }).focus();
  if (cancelled) return null;
  return "result" in job ? job : get(route, { signal });
}
