// The texts of a model's pool to label next, asked for well before they are needed.

import { path, request } from "../api.js";
import { fill, h } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { unsent } from "../outbox.js";
import { attempt, latestOnly } from "../widgets.js";
import { itemOf } from "./queue.js";

const SUGGESTED = 30;
const SUGGESTED_FOR_EACH_RANDOM = 3;
const FEW_LEFT = 15;

/** `state` is a queue's, and `onChange` hears of new items in it. */
export function suggestions(name, trouble, onChange, signal) {
  const [state, nextSignal] = [{ items: [], position: 0 }, latestOnly(signal)];
  const [key, route] = [`${name} skipped`, path`models/${name}/suggest`];
  let skippedBefore = draft(key, []);
  let [isAsking, isUsedUp] = [false, false];

  /** Replaces the texts that nobody has seen yet. */
  const renew = () =>
    attempt(trouble, replace).then(() => {
      if (trouble.querySelector(":scope > .error:only-child")) {
        trouble.append(h("div", h("button", { type: "button", onclick: renew }, "Try again")));
      }
    });

  async function replace() {
    const signal = nextSignal();
    isAsking = true;
    const seen = () =>
      state.items.slice(
        0,
        Math.max(state.position + 1, state.items.findLastIndex((each) => each.isAnswered) + 1),
      );
    const onTheirWay = unsent().flatMap(({ document }) => document.id ?? []);
    const exclude = [...skippedBefore, ...seen().map(({ id }) => id), ...onTheirWay];
    const ask = (n, random) => request("POST", route, { json: { n, random, exclude }, signal });
    const replies = Promise.all([
      ask(SUGGESTED, false),
      ask(SUGGESTED / SUGGESTED_FOR_EACH_RANDOM, true),
    ]);
    const [hard, fair] = await replies.finally(() => (isAsking = signal.aborted));
    const kept = seen();
    const taken = new Set(kept.map(({ id }) => id));
    const fresh = (texts, role) =>
      texts
        .filter(({ id }) => !taken.has(id) && taken.add(id))
        .map((each) => itemOf({ ...each, role }));
    const drawn = fresh(fair.texts, "representative");
    const more = mixed(fresh(hard.texts, "correction"), drawn);
    state.items = [...kept, ...more];
    isUsedUp = !hard.texts.length || (hard.texts.length < SUGGESTED && !more.length);
    fill(trouble);
    onChange();
  }

  function step() {
    const skipped = state.items.slice(0, state.position).filter((each) => !each.isAnswered);
    keepDraft(key, [...skippedBefore, ...skipped.map(({ id }) => id)]);
    if (!isAsking && !isUsedUp && state.items.length - state.position < FEW_LEFT) renew();
  }

  function unskip() {
    skippedBefore = [];
    keepDraft(key, []);
    state.items = state.items.filter((each) => each.isAnswered);
    state.position = state.items.length;
    return renew();
  }

  return {
    state,
    renew,
    step,
    unskip,
    skipped: () => draft(key, []).length,
    isUsedUp: () => isUsedUp,
  };
}

/** A random text comes early in each turn, as the rest of a batch is often replaced unseen. */
function mixed(hard, fair) {
  const all = [];
  while (hard.length || fair.length)
    all.push(...fair.splice(0, 1), ...hard.splice(0, SUGGESTED_FOR_EACH_RANDOM));
  return all;
}
