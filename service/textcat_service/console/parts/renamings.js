// Labels to rename or merge at the next retraining.

import { fill, h, userText } from "../dom.js";
import { card, field, hint } from "../widgets.js";

export function renamings({ labels }) {
  const changes = new Map();
  const list = h("ul", { class: "changes stack", "aria-live": "polite" });
  const old = h(
    "select",
    labels.map((label) => h("option", { value: label }, String(label))),
  );
  const name = h("input", { list: "labels", dir: "auto", required: true, pattern: ".*\\S.*" });

  function change(label, to) {
    if (label === to) changes.delete(label);
    else changes.set(label, to);
    fill(list, [...changes].map(line));
  }

  function line([label, to]) {
    const sharers = labels.map(String).filter((each) => (changes.get(each) ?? each) === to);
    const undo = () => [change(label, label), old.focus()];
    return h(
      "li",
      { class: "row" },
      h(
        "span",
        userText(label),
        sharers.length > 1 ? " will be merged into " : " will be called ",
        userText(to),
      ),
      h("button", { type: "button", class: "link", onclick: undo }, "Undo"),
    );
  }

  const onsubmit = (event) => {
    event.preventDefault();
    change(old.value, name.value.trim());
    name.value = "";
  };
  return {
    changes: () => Object.fromEntries(changes),
    element: card(
      "Rename or merge labels",
      hint("To merge two, give one the other's name. It takes effect when you retrain."),
      h(
        "form",
        { class: "row fields", onsubmit },
        field("Label", old),
        field("New name", name),
        h("button", "Add change"),
      ),
      list,
    ),
  };
}
