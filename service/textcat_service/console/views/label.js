// Label the texts that teach the model most, while it relearns in the background.

import { get, path, request } from "../api.js";
import { count, fill, h, number } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { followJob, recentJobs, runJob, unfinished } from "../jobs.js";
import { flush } from "../outbox.js";
import { gain } from "../parts/gain.js";
import { itemOf, reviewQueue } from "../parts/queue.js";
import { topicList } from "../parts/topics.js";
import { action, attempt, busy, card, hint, latestOnly, liveRegion, notice } from "../widgets.js";

const SUGGESTED = 30;
const SUGGESTED_FOR_EACH_RANDOM = 3;
const ANSWERS_FOR_A_LESSON = 20;
const FEW_LEFT = 15;
const TOPICS_SHOWN = 15;

export async function show({ model, signal, reload }) {
  const { name } = model;
  if (!model.unlabelled) return notice("info", "This model has no unlabelled texts.");
  await flush();
  const [pending, jobs] = await Promise.all([
    get(path`models/${name}/pending`, { signal }),
    recentJobs({ model: name, kind: "train" }, signal),
  ]);
  const [learning, gained, trouble] = [liveRegion(), liveRegion(), liveRegion()];
  const labels = new Set(pending.labels);
  const supply = suggestions(name, trouble, () => queue.update(), signal);
  const nextGain = latestOnly(signal);
  let [unlearnt, isLearning] = [pending.posted, false];

  const showGain = () => attempt(gained, async () => fill(gained, await gain(model, nextGain())));

  /** Follows a training, and then takes its suggestions. */
  async function learn(started) {
    isLearning = true;
    const job = await started().finally(() => (isLearning = false));
    if (!job) return;
    model = await reload();
    for (const label of model.labels) labels.add(String(label));
    const choose = h("a", { href: path`#/models/${name}/improve` }, "Compare them");
    fill(
      learning,
      !job.result.activated &&
        notice(
          "info",
          `Version ${job.version} has not replaced version ${model.version}. `,
          choose,
        ),
    );
    await supply.renew();
    showGain();
    learnIfDue();
  }

  const retrain = (json = {}) =>
    learn(async () => {
      unlearnt = 0;
      await flush();
      return runJob(
        learning,
        path`models/${name}/retrain`,
        { kind: "train", model: name },
        { json, signal },
      );
    });

  function learnIfDue() {
    if (!isLearning && unlearnt >= ANSWERS_FOR_A_LESSON) attempt(learning, retrain);
  }

  const before = pending.reviewed.length;
  const queue = reviewQueue({
    model,
    state: supply.state,
    labels,
    progress: (saved) =>
      `${saved}${before ? `, and ${number(before)} before` : ""} · ${count(model.unlabelled, "text")} in all`,
    ending: () =>
      supply.isUsedUp() ? notice("success", "Every text has been shown.") : busy("Choosing texts"),
    onStep(answered) {
      if (answered) unlearnt++;
      supply.step();
      learnIfDue();
    },
    signal,
  });
  queue.element.setAttribute("autofocus", "");

  const running = jobs.find(unfinished);
  if (running) attempt(learning, () => learn(() => followJob(learning, running, signal)));
  supply.renew().then(showGain);
  const adopt = (label, words) =>
    retrain({ descriptions: { ...model.descriptions, [label]: words }, activate: true });
  const canDistil = model.options.encoder && !model.options.distil;
  return [
    card("Which category is this?", queue.element, trouble),
    card(
      "What labelling has gained",
      gained,
      h(
        "div",
        { class: "row" },
        action("Learn now", learning, () => isLearning || retrain()),
        canDistil &&
          action("Make a fast version", learning, () =>
            retrain({ options: { distil: true }, activate: false }),
          ),
        hint(`It learns by itself after every ${ANSWERS_FOR_A_LESSON} answers.`),
      ),
      learning,
    ),
    missingCard(name, adopt, signal),
  ];
}

/** Keeps a queue's `state` supplied with texts, well before they are needed. */
function suggestions(name, trouble, onChange, signal) {
  const [state, nextSignal] = [{ items: [], position: 0 }, latestOnly(signal)];
  const [key, route] = [`${name} skipped`, path`models/${name}/suggest`];
  const skippedBefore = draft(key, []);
  let [isAsking, isUsedUp] = [false, false];

  /** Replaces the texts that nobody has seen yet. */
  const renew = () =>
    attempt(trouble, async () => {
      const signal = nextSignal();
      isAsking = true;
      const seen = () =>
        state.items.slice(
          0,
          Math.max(state.position + 1, state.items.findLastIndex((each) => each.isAnswered) + 1),
        );
      const exclude = [...skippedBefore, ...seen().map(({ id }) => id)];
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
    });

  function step() {
    const skipped = state.items.slice(0, state.position).filter((each) => !each.isAnswered);
    keepDraft(key, [...skippedBefore, ...skipped.map(({ id }) => id)]);
    if (!isAsking && !isUsedUp && state.items.length - state.position < FEW_LEFT) renew();
  }

  return { state, renew, step, isUsedUp: () => isUsedUp };
}

/** A random text comes early in each turn, as the rest of a batch is often replaced unseen. */
function mixed(hard, fair) {
  const all = [];
  while (hard.length || fair.length)
    all.push(...fair.splice(0, 1), ...hard.splice(0, SUGGESTED_FOR_EACH_RANDOM));
  return all;
}

function missingCard(name, adopt, signal) {
  const [region, found] = [liveRegion(), h("div", { class: "stack" })];
  const discover = async () => {
    fill(region, busy("Grouping the texts"));
    const { topics } = await request("POST", path`models/${name}/discover`, { json: {}, signal });
    fill(region);
    fill(found, topicList(topics.slice(0, TOPICS_SHOWN), adopt));
  };
  return card(
    "Is a category missing?",
    hint("It can show the groups of texts that it is least sure of."),
    h("div", { class: "row" }, action("Look for missing categories", region, discover)),
    region,
    found,
  );
}
