// Following a job, with its progress and a way to cancel it.

import { get, path, Problem, request } from "./api.js";
import { fill, h } from "./dom.js";
import { action, busy, liveRegion, notice } from "./widgets.js";

const POLL_MILLISECONDS = 300;

export const unfinished = ({ status }) => status === "queued" || status === "running";

/** Starts a job. It resolves to the finished job, or to null if that was cancelled. */
export async function runJob(region, route, { query, signal, ...body }) {
  fill(region, busy("Sending"));
  const job = await request("POST", route, { query: { ...query, wait: 0 }, signal, ...body });
  return followJob(region, job, signal);
}

/** Leaving the view stops the following, but not the job. */
export async function followJob(region, job, signal) {
  const route = path`jobs/${job.id}`;
  const [stage, trouble] = [h("span"), liveRegion()];
  const progress = h("progress", { "aria-label": "Progress" });
  const cancel = action("Cancel", trouble, () => request("DELETE", route));
  fill(region, h("div", { class: "job" }, stage, progress, cancel), trouble);
  while (unfinished(job)) {
    const words = job.status === "queued" ? "Waiting its turn" : job.stage || "Starting";
    // Setting the same words again would have them read out again.
    if (stage.textContent !== words) stage.textContent = words;
    if (job.progress) progress.value = job.progress;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    job = await get(route, { signal }).catch((error) => {
      // A job outlives a restart of the server.
      if (error.status === 0 || error.status >= 502) return { ...job, stage: "Reconnecting" };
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
  return cancelled ? null : job;
}
