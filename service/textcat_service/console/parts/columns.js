// A file's first rows, with a choice above each column of what it is.

import { h, userText } from "../dom.js";
import { table } from "../widgets.js";

const ROLES = { "": "Not used", text: "Text", label: "Label" };

/** `chosen` and what `onChange` is given are both `{ text, label }`, with lists of columns. */
export function firstRows({ columns, first_rows }, chosen, onChange) {
  const described = columns.map((name, index) => {
    const role = ["text", "label"].find((each) => chosen[each].includes(name)) ?? "";
    const onchange = ({ target }) => onChange(withRole(chosen, name, target.value));
    const choice = h(
      "select",
      { id: `role-${index}`, class: role && "chosen", "aria-label": `Use of ${name}`, onchange },
      Object.entries(ROLES).map(([value, title]) =>
        h("option", { value, selected: value === role }, title),
      ),
    );
    return {
      title: h("div", { class: "role" }, userText(name), choice),
      wide: role === "text",
      cell: (row) =>
        h("div", { class: role ? "excerpt" : "excerpt quiet", dir: "auto" }, row[index]),
    };
  });
  return table("First rows", described, first_rows.slice(0, 5));
}

function withRole(chosen, column, role) {
  const others = (names) => names.filter((name) => name !== column);
  const next = { text: others(chosen.text), label: others(chosen.label) };
  // Texts are joined, and so are the columns of a file with one for each label. A lone one moves.
  if (role === "label" && chosen.label.length === 1) next.label = [];
  next[role]?.push(column);
  return next;
}
