// Texts to label, one at a time and from the keyboard. The next is there before an answer is stored.

import { count, fill, h, percent, userText } from "../dom.js";
import { outbox, refused, sendAnswer, unsent } from "../outbox.js";
import { field, hint, liveRegion, notice, passage, fillDatalist } from "../widgets.js";

const MOST_MATCHES = 8;

/** An item for a text and the model's prediction. A single guess is preselected. */
export function itemOf({ prediction: { ranking, labels }, ...row }) {
  const choices = ranking.map(({ label, probability }) => ({
    label,
    note: probability !== null && percent(Math.min(probability, 0.99), 0),
  }));
  return { ...row, choices, labels, guess: ranking[0].label };
}

/**
 * `state` is `{ items, position }`, and is changed in place. An item is
 * `{ id?, text, fields?, role?, choices: [{ label, note }], labels, guess? }`.
 * `labels` is the set of those in use. `onStep(item)` hears of each move, with any item answered.
 */
export function reviewQueue({ model, state, labels, progress, ending, onStep, signal }) {
  const [heading, stage] = [hint(), liveRegion()];
  const known = h("datalist", { id: "queue-labels" });
  const element = h(
    "div",
    { class: "queue stack", role: "group", "aria-label": "Review queue", tabindex: -1, onkeydown },
    heading,
    stage,
    known,
  );
  let shown;

  function tally() {
    const waiting = [...unsent(), ...refused()].filter((each) => each.model === model.name).length;
    const saved = Math.max(0, state.items.filter((each) => each.isAnswered).length - waiting);
    fill(heading, progress(`${count(saved, "answer")} saved`));
  }

  function go(to, answered) {
    state.position = Math.max(0, Math.min(to, state.items.length));
    onStep(answered);
    render();
    element.focus({ preventScroll: true });
  }

  function render(question) {
    const item = (shown = state.items[state.position]);
    fillDatalist(known, labels);
    tally();
    fill(
      stage,
      item ? [passage(item.text), question ?? [choices(item), otherLabel(item)]] : ending(),
      h(
        "div",
        { class: "row" },
        item && !question && confirming(item),
        keyed("←", "Back", () => go(state.position - (question ? 0 : 1)), {
          disabled: !question && state.position === 0,
        }),
        item && keyed("→", "Skip", () => go(state.position + 1)),
      ),
    );
  }

  function ask(words, ...answers) {
    render([notice("info", words), h("div", { class: "row choices" }, answers)]);
    element.focus({ preventScroll: true });
  }

  function confirming(item) {
    const verb = model.multi_label ? "Save" : "Accept";
    const isOffered = model.multi_label || chosen(item)[0] !== undefined;
    return isOffered && answering("Enter", verb, () => confirm(item), { class: "primary" });
  }

  const chosen = (item) => (model.multi_label || item.isAnswered ? item.labels : [item.guess]);

  function choices(item) {
    const choice = ({ label, note }, index) =>
      (model.multi_label ? keyed : answering)(
        index < 9 && String(index + 1),
        [userText(label), note && h("small", note)],
        () => choose(item, label),
        { "aria-pressed": String(chosen(item).includes(label)) },
      );
    return h("div", { class: "row choices" }, item.choices.map(choice));
  }

  function otherLabel(item) {
    const input = h("input", {
      list: known.id,
      oninput: () => fillDatalist(known, labels, input.value),
      dir: "auto",
      required: true,
      pattern: ".*\\S.*",
      "data-key": "/",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      resolve(input.value.trim(), (label) => use(item, label));
    };
    const title = h("span", "Another label ", h("kbd", { "aria-hidden": "true" }, "/"));
    return h("form", { class: "row fields", onsubmit }, field(title, input), h("button", "Use"));
  }

  /** A label that is not in use is asked about, beside those that it resembles. */
  function resolve(typed, then) {
    const own = (name) => model.labels.find((label) => String(label) === name) ?? name;
    if (labels.has(typed)) return then(own(typed));
    const matches = [...labels]
      .filter((label) => folded(label).includes(folded(typed)))
      .sort((a, b) => a.length - b.length)
      .slice(0, MOST_MATCHES);
    const create = () => {
      labels.add(typed);
      then(typed);
    };
    ask(
      [
        "There is no label ",
        userText(typed),
        matches.length ? ". Did you mean one of these?" : ".",
      ],
      matches.map((label, index) =>
        answering(String(index + 1), userText(label), () => then(own(label))),
      ),
      answering("+", ["Make it a new label"], create),
    );
  }

  function add(item, label) {
    if (!item.choices.some((choice) => choice.label === label)) item.choices.push({ label });
    item.labels = model.multi_label ? [...new Set([...item.labels, label])] : [label];
  }

  /** One label is the whole answer, unless a text can have several. */
  function use(item, label) {
    add(item, label);
    if (model.multi_label) go(state.position);
    else save(item, item.labels);
  }

  function choose(item, label) {
    if (!(model.multi_label && item.labels.includes(label))) return use(item, label);
    item.labels = item.labels.filter((each) => each !== label);
    go(state.position);
  }

  /** What is typed counts, though it was not entered. */
  function confirm(item) {
    const typed = stage.querySelector("input").value.trim();
    if (typed) {
      return resolve(typed, (label) => {
        add(item, label);
        save(item, item.labels);
      });
    }
    if (chosen(item).length) return save(item, chosen(item));
    ask(
      "No label is chosen.",
      answering("0", "None applies to this text", () => save(item, [])),
    );
  }

  function save(item, given) {
    const { id, text, fields, role } = Object.assign(item, { labels: given, isAnswered: true });
    sendAnswer(model.name, { id, text, fields, labels: given }, role);
    go(state.position + 1, item);
  }

  function onkeydown(event) {
    if (event.key === "Escape") return go(state.position);
    const isForControl = event.target.matches(event.key === "Enter" ? "input, button" : "input");
    if (isForControl || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const key = { ArrowLeft: "←", ArrowRight: "→" }[event.key] ?? event.key;
    const control = [...element.querySelectorAll("[data-key]")].find(
      (each) => each.dataset.key === key,
    );
    if (!control) return;
    event.preventDefault();
    control.focus();
    control.click();
  }

  outbox.addEventListener("change", tally, { signal });
  render();
  return {
    element,
    /** After the items have changed. A text that is on the screen stays, with what is typed. */
    update: () => (shown && shown === state.items[state.position] ? tally() : render()),
  };
}

const folded = (label) =>
  label
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

const keyed = (key, content, onclick, attributes) =>
  h(
    "button",
    { type: "button", "data-key": key, onclick, ...attributes },
    key && h("kbd", { "aria-hidden": "true" }, key),
    content,
  );

/** The second half of a double click would answer for the next text, unseen. */
const answering = (key, content, act, attributes) =>
  keyed(key, content, ({ detail }) => detail < 2 && act(), attributes);
