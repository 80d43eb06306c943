// Labels to rename or merge. The server keeps the changes until a version that has them is promoted.

import { path, request } from "../api.js";
import { fill, h, userText } from "../dom.js";
import { action, attempt, card, field, hint, liveRegion, MOST_LISTED, fillDatalist } from "../widgets.js";

/** `onChange` is given what is pending after each change. */
export function renamingsCard(name, onChange) {
  const route = path`models/${name}/renamings`;
  const [region, names] = [liveRegion(), h("datalist", { id: "label-names" })];
  const list = h("ul", { class: "changes stack", "aria-live": "polite" });
  const oninput = ({ target }) => fillDatalist(names, known, target.value);
  const typed = () =>
    h("input", { list: names.id, dir: "auto", required: true, pattern: ".*\\S.*", oninput });
  const to = typed();
  let [old, known] = [h("select"), []];

  function update({ labels, label_map }) {
    const changes = new Map(Object.entries(label_map));
    const coming = labels.map((label) => changes.get(label) ?? label);
    known = [...new Set(coming)].sort(new Intl.Collator(undefined, { numeric: true }).compare);
    fillDatalist(names, known);
    if (known.length > MOST_LISTED && !old.list) {
      old.replaceWith((old = Object.assign(typed(), { id: old.id })));
    } else if (!old.list) {
      const option = (value) => h("option", { value, selected: value === old.value }, value);
      fill(old, known.map(option));
    }
    const isShared = (label) => coming.indexOf(label) !== coming.lastIndexOf(label);
    fill(
      list,
      [...changes].map(([label, next]) => line(label, next, isShared(next))),
    );
  }

  function line(label, next, isMerged) {
    const undo = async () => {
      onChange(await request("DELETE", route, { query: { label } }));
      old.focus();
    };
    const verb = isMerged ? " will be merged into " : " will be called ";
    return h(
      "li",
      { class: "row" },
      h("span", userText(label), verb, userText(next)),
      action("Undo", region, undo, { class: "link" }),
    );
  }

  const onsubmit = (event) => {
    event.preventDefault();
    const json = { old: old.value, new: to.value.trim() };
    to.value = "";
    attempt(fill(region), async () => onChange(await request("POST", route, { json })));
  };
  const element = card(
    "Rename or merge labels",
    hint("To merge two, give one the other's name. It takes effect once you retrain and promote."),
    h(
      "form",
      { class: "row fields", onsubmit },
      field("Label", old),
      field("New name", to),
      h("button", "Add change"),
    ),
    list,
    region,
    names,
  );
  return { element, update };
}
