// Finding the texts that deserve a person's look: doubtful labels, or new texts that it is unsure of.

import { path, request } from "../api.js";
import { fill, h } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { followJob, runJob } from "../jobs.js";
import { flush } from "../outbox.js";
import {
  action,
  attempt,
  busy,
  card,
  fileDrop,
  hint,
  latestOnly,
  liveRegion,
  notice,
  warningList,
} from "../widgets.js";
import { itemOf, reviewQueue } from "./queue.js";
import { fileSettings } from "./source.js";
import { hasSameNames } from "./versions.js";

const ERASED = "[erased]";

/** `audit` is the model's last such job. `current()` gives the latest `model` and `pending`. */
export function reviewCard({ current, labels, audit, signal }) {
  const { name } = current().model;
  const [region, place] = [liveRegion(), h("div", { class: "stack" })];
  const [settings, nextSignal, nextQueue] = [
    fileSettings(["sheet", "encoding"]),
    latestOnly(signal),
    latestOnly(signal),
  ];
  const key = `${name} queue`;

  function start(state, ifNone, onStep = () => {}) {
    const progress = (saved) =>
      state.position < state.items.length
        ? `Text ${state.position + 1} of ${state.items.length} · ${saved}`
        : saved;
    const ending = () =>
      notice("success", "That was the last one. Retrain to learn from your answers.");
    const { model } = current();
    const queue = reviewQueue({
      model,
      state,
      labels,
      progress,
      ending,
      onStep,
      signal: nextQueue(),
    });
    fill(place, state.items.length ? queue.element : ifNone && hint(ifNone));
    return queue.element;
  }

  function ofAudit({ result }, ifNone) {
    const reviewed = new Set(current().pending.reviewed.map(String));
    const open = result.suspects.filter(
      ({ id, text }) => !reviewed.has(String(id)) && text !== ERASED,
    );
    return start({ items: open.map(ofSuspect), position: 0 }, ifNone);
  }

  const ofNewTexts = (state) => start(state, "The file has no texts.", () => keepDraft(key, state));

  async function findWrong() {
    fill(place);
    keepDraft(key, null);
    await flush();
    const about = { kind: "audit", model: name };
    const job = await runJob(region, path`models/${name}/audit`, about, { signal: nextSignal() });
    if (job) ofAudit(job, "No label looks wrong, other than those that you have reviewed.").focus();
  }

  const findUncertain = (file) =>
    attempt(region, async () => {
      fill(place);
      fill(region, busy("Looking for the least certain texts"));
      const options = { form: { file, ...settings.values() }, signal: nextSignal() };
      const reply = await request("POST", path`models/${name}/uncertain`, options);
      const state = { items: reply.texts.map(itemOf), position: 0, version: reply.version };
      keepDraft(key, state);
      fill(region, warningList(reply.warnings));
      ofNewTexts(state).focus();
    });

  const begun = draft(key);
  const isOpen = begun?.position < begun?.items.length;
  if (isOpen && hasSameNames(begun.version, current().model)) ofNewTexts(begun);
  else if (isOpen)
    fill(place, hint("The labels have changed. To go on with your file, drop it again."));
  else if (audit && isCurrent(audit, current().model)) {
    attempt(region, async () => {
      const job = await followJob(region, audit, nextSignal());
      if (job) ofAudit(job);
    });
  }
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
        settings.element,
      ),
    ),
    region,
    place,
  );
}

/** After an upload its ids name other rows, and after a rename its labels are out of date. */
const isCurrent = ({ status, created_at, version }, model) =>
  !["failed", "cancelled"].includes(status) &&
  hasSameNames(version ?? model.version, model) &&
  model.versions
    .filter(({ origin }) => !origin || origin.kind === "upload")
    .every((each) => new Date(each.created_at) < new Date(created_at));

function ofSuspect({ id, text, label, suggested_label }) {
  const [given, suggested] = [[label].flat(), [suggested_label].flat()];
  const note = (each) => {
    if (!Array.isArray(label)) return each === label ? "its label now" : "suggested";
    if (!given.includes(each)) return "suggested: add";
    return suggested.includes(each) ? "its label now" : "suggested: remove";
  };
  const choices = [...new Set([...suggested, ...given])].map((each) => ({
    label: each,
    note: note(each),
  }));
  return { id, text, choices, labels: given };
}
