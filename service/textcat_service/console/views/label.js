// Label the texts that teach the model most, while it relearns in the background.

import { get, path, request } from "../api.js";
import { count, fill, h, number } from "../dom.js";
import { followJob, recentJobs, runJob, unfinished } from "../jobs.js";
import { flush } from "../outbox.js";
import { candidateOf } from "../parts/comparison.js";
import { gain } from "../parts/gain.js";
import { reviewQueue } from "../parts/queue.js";
import { suggestions } from "../parts/supply.js";
import { topicList } from "../parts/topics.js";
import { hasSameNames } from "../parts/versions.js";
import { action, attempt, busy, card, hint, latestOnly, liveRegion, notice } from "../widgets.js";

const ANSWERS_PER_RETRAINING = 20;
const TOPICS_SHOWN = 15;

export async function show({ model, signal, reload, refresh }) {
  const { name } = model;
  if (!model.unlabelled) return notice("info", "This model has no unlabelled texts.");
  const [pending, jobs] = await Promise.all([
    get(path`models/${name}/pending`, { signal }),
    recentJobs({ model: name, kind: "train" }, signal),
  ]);
  const [learning, gained, trouble] = [liveRegion(), liveRegion(), liveRegion()];
  const labels = new Set(pending.labels);
  const supply = suggestions(name, trouble, () => queue.update(), signal);
  const nextGain = latestOnly(signal);
  // `lined` counts the trainings under way or waiting, of which `last` ends last.
  let [unlearnt, lined, last] = [pending.posted, 0, Promise.resolve()];

  const showGain = () => attempt(gained, async () => fill(gained, await gain(model, nextGain())));

  const showOutcome = (version) => {
    const choose = h("a", { href: path`#/models/${name}/improve` }, "Compare them");
    const pause = isFastOneWaiting() && "It will not learn by itself until you decide. ";
    fill(
      learning,
      version &&
        notice(
          "info",
          `Version ${version} has not replaced version ${model.version}. `,
          pause,
          choose,
        ),
    );
  };
  const isFastOneWaiting = () => candidateOf(model)?.origin?.options.distil;

  /** Follows a training once the one before it is over, and then takes its suggestions. */
  function learn(start) {
    lined++;
    const done = last.then(start).then(async (job) => {
      if (!job) return null;
      const shown = model.version;
      model = await reload();
      if (!hasSameNames(shown, model))
        refresh("Labels were renamed elsewhere. These are the new names.");
      for (const label of model.labels) labels.add(String(label));
      showOutcome(!job.result.activated && job.version);
      await supply.renew();
      showGain();
      return job;
    });
    last = done
      .catch(() => null)
      .then((job) => {
        lined--;
        if (job) learnIfDue();
      });
    return done;
  }

  /** `changes()` gives the request, as of when its turn comes. */
  const retrain = (changes = () => ({})) =>
    learn(async () => {
      unlearnt = 0;
      await flush();
      const about = { kind: "train", model: name };
      return runJob(learning, path`models/${name}/retrain`, about, { json: changes(), signal });
    });

  function learnIfDue() {
    if (!lined && !isFastOneWaiting() && unlearnt >= ANSWERS_PER_RETRAINING)
      attempt(learning, retrain);
  }

  const before = pending.reviewed.length;
  const queue = reviewQueue({
    model,
    state: supply.state,
    labels,
    progress: (saved) =>
      `${saved}${before ? `, and ${number(before)} before` : ""} · ${count(model.unlabelled, "text")} in all`,
    ending: () =>
      supply.isUsedUp()
        ? [
            notice("success", "Every text has been shown."),
            supply.skipped() > 0 &&
              h(
                "div",
                action(
                  `Show the ${number(supply.skipped())} skipped again`,
                  trouble,
                  supply.unskip,
                ),
              ),
          ]
        : busy("Choosing texts"),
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
  else showOutcome(candidateOf(model)?.version);
  supply.renew().then(showGain);
  async function adopt(label, words) {
    const changes = () => ({
      descriptions: { ...model.descriptions, [label]: words },
      activate: true,
    });
    if (!(await retrain(changes))) throw new Error("It was cancelled, so nothing was added.");
  }
  /** The keys belong to the queue again at once. */
  function byHand(changes) {
    queue.element.focus({ preventScroll: true });
    return retrain(changes);
  }
  const canDistil = model.options.encoder && !model.options.distil;
  return [
    Object.keys(pending.label_map).length > 0 &&
      notice(
        "info",
        "Your label changes are not used here until you retrain and promote under Improve.",
      ),
    card("Which category is this?", queue.element, trouble),
    card(
      "What labelling has gained",
      gained,
      h(
        "div",
        { class: "row" },
        action("Learn now", learning, () => byHand()),
        canDistil &&
          action("Make a fast version", learning, () =>
            byHand(() => ({ options: { distil: true }, activate: false })),
          ),
        hint(`It learns by itself after every ${ANSWERS_PER_RETRAINING} answers.`),
      ),
      learning,
    ),
    missingCard(name, adopt, signal),
  ];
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
