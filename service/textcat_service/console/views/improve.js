// Correct labels, retrain on them, and choose the version that answers.

import { get, path } from "../api.js";
import { count, fill, h, userText } from "../dom.js";
import { followJob, recentJobs, runJob, unfinished } from "../jobs.js";
import { flush, outbox, unsent } from "../outbox.js";
import { candidateOf, comparisonCard } from "../parts/comparison.js";
import { renamingsCard } from "../parts/renamings.js";
import { reviewCard } from "../parts/review.js";
import { versionsCard } from "../parts/versions.js";
import {
  action,
  attempt,
  card,
  hint,
  liveRegion,
  notice,
  readOnlyNotice,
  table,
} from "../widgets.js";

export async function show(context) {
  const { signal, reload } = context;
  let { model } = context;
  if (!model.drift) return readOnlyNotice();
  const askPending = () => get(path`models/${model.name}/pending`, { signal });
  const [comparison, versions] = [1, 2].map(() => h("div", { class: "contents" }));
  const [awaiting, labels] = [h("div", { class: "stack" }), new Set()];
  const renamings = renamingsCard(model.name, showPending);
  let pending;

  function showPending(latest) {
    pending = latest;
    labels.clear();
    const onTheirWay = unsent().flatMap(({ model: name, document }) =>
      name === model.name ? document.labels.map(String) : [],
    );
    for (const label of [...onTheirWay, ...pending.labels, ...Object.values(pending.label_map)])
      labels.add(label);
    renamings.update(pending);
    fill(awaiting, awaited(pending, awaiting.querySelector("details")?.open));
  }

  // The queue is left alone, as someone may be in the middle of it.
  async function showVersions(jobs) {
    const candidate = candidateOf(model);
    const made =
      candidate &&
      jobs.find(({ kind, version }) => kind === "train" && version === candidate.version);
    const job = made && (await get(path`jobs/${made.id}`, { signal }));
    const now = { ...context, model };
    fill(comparison, candidate && comparisonCard(candidate, job, now));
    fill(versions, versionsCard(now));
  }

  async function onTrained(job) {
    model = await reload();
    await Promise.all([showVersions([job]), askPending().then(showPending)]);
    if (!document.activeElement.closest(".queue"))
      comparison.querySelector("h2")?.scrollIntoView({ block: "center" });
  }

  const jobs = await recentJobs({ model: model.name }, signal);
  await Promise.all([showVersions(jobs), askPending().then(showPending)]);
  const onSent = () => unsent().length || attempt(awaiting, () => askPending().then(showPending));
  outbox.addEventListener("change", onSent, { signal });
  const last = (wanted) => jobs.find(({ kind }) => kind === wanted);
  return [
    comparison,
    reviewCard({ current: () => ({ model, pending }), labels, audit: last("audit"), signal }),
    renamings.element,
    retrainCard(model.name, { awaiting, last: last("train"), askPending, onTrained, signal }),
    versions,
  ];
}

function awaited({ posted, latest, label_map }, isOpen) {
  const renames = Object.keys(label_map).length;
  if (!posted && !renames) return hint("Nothing awaits retraining.");
  const parts = [
    posted && count(posted, "labelled text"),
    renames && count(renames, "label change"),
  ];
  const columns = [
    {
      title: "Text",
      wide: true,
      cell: ({ text }) => h("div", { class: "excerpt", dir: "auto" }, text.slice(0, 300)),
    },
    {
      title: "Label",
      cell: ({ label }) => (label?.length === 0 || label === null ? "None" : userText(label)),
    },
  ];
  return [
    h("p", `Not yet learnt: ${parts.filter(Boolean).join(" and ")}.`),
    posted > 0 &&
      h(
        "details",
        { open: isOpen },
        h("summary", "The latest"),
        table("Latest labelled texts", columns, latest),
      ),
  ];
}

function retrainCard(name, { awaiting, last, askPending, onTrained, signal }) {
  const region = liveRegion();
  const finish = async (job) => {
    if (!job) return;
    await onTrained(job);
    fill(region, notice("success", `Version ${job.version} is trained.`));
  };
  const retrain = async () => {
    await flush();
    // Another tab may have added a rename.
    const json = { label_map: (await askPending()).label_map, activate: false };
    const about = { kind: "train", model: name };
    await finish(await runJob(region, path`models/${name}/retrain`, about, { json, signal }));
  };
  if (last && (unfinished(last) || last.error)) {
    attempt(region, async () => finish(await followJob(region, last, signal)));
  }
  return card(
    "Retrain",
    hint(
      "Makes a new version from your corrections and label changes. You compare it with the present one before it answers anything.",
    ),
    awaiting,
    h("div", { class: "row" }, action("Retrain", region, retrain, { class: "primary" })),
    region,
  );
}
