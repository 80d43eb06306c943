// Texts to label, one at a time and from the keyboard. Each answer is stored as it is given.

import { path, request } from "../api.js";
import { count, fill, h, userText } from "../dom.js";
import { attempt, field, hint, liveRegion, notice, passage } from "../widgets.js";

/** An item is `{ id?, text, choices: [{ label, note }], labels }`. */
export function reviewQueue(model, items) {
  const [stage, trouble] = [liveRegion(), liveRegion()];
  const element = h(
    "div",
    { class: "queue stack", role: "group", "aria-label": "Review queue", tabindex: -1, onkeydown },
    stage,
    trouble,
  );
  let position = 0;
  let isSaving = false;

  function go(to) {
    position = Math.max(0, Math.min(to, items.length));
    const item = items[position];
    const saved = count(items.filter((each) => each.isSaved).length, "answer");
    fill(trouble);
    fill(
      stage,
      item
        ? [
            hint(`Text ${position + 1} of ${items.length} · ${saved} saved`),
            passage(item.text),
            choices(item),
            otherLabel(item),
          ]
        : notice(
            "success",
            `That was the last one, with ${saved} saved. Retrain to learn from them.`,
          ),
      h(
        "div",
        { class: "row" },
        item &&
          model.multi_label &&
          keyed("Enter", "Save", () => save(item, item.labels), { class: "primary" }),
        keyed("←", "Back", () => go(position - 1), { disabled: position === 0 }),
        item && keyed("→", "Skip", () => go(position + 1)),
      ),
    );
    element.focus({ preventScroll: true });
  }

  function choices(item) {
    const choice = ({ label, note }, index) =>
      keyed(
        index < 9 && String(index + 1),
        [userText(label), note && h("small", note)],
        () => choose(item, label),
        {
          "aria-pressed": String(
            Boolean(model.multi_label || item.isSaved) && item.labels.includes(label),
          ),
        },
      );
    return h("div", { class: "row choices" }, item.choices.map(choice));
  }

  function otherLabel(item) {
    const input = h("input", {
      list: "labels",
      dir: "auto",
      required: true,
      pattern: ".*\\S.*",
      "data-key": "/",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      const typed = input.value.trim();
      const label = model.labels.find((known) => String(known) === typed) ?? typed;
      if (!item.choices.some((choice) => choice.label === label)) item.choices.push({ label });
      choose(item, label);
    };
    const title = h("span", "Another label ", h("kbd", { "aria-hidden": "true" }, "/"));
    return h("form", { class: "row fields", onsubmit }, field(title, input), h("button", "Use"));
  }

  function choose(item, label) {
    if (!model.multi_label) return save(item, [label]);
    const others = item.labels.filter((each) => each !== label);
    item.labels = others.length < item.labels.length ? others : [...others, label];
    go(position);
  }

  async function save(item, labels) {
    if (isSaving) return;
    isSaving = true;
    await attempt(trouble, async () => {
      const json = { documents: [{ id: item.id, text: item.text, labels }] };
      await request("POST", path`models/${model.name}/examples`, { json });
      Object.assign(item, { labels, isSaved: true });
      go(items.indexOf(item) + 1);
    });
    isSaving = false;
  }

  function onkeydown(event) {
    if (event.key === "Escape") return element.focus();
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

  go(0);
  return element;
}

const keyed = (key, content, onclick, attributes) =>
  h(
    "button",
    { type: "button", "data-key": key, onclick, ...attributes },
    key && h("kbd", { "aria-hidden": "true" }, key),
    content,
  );
