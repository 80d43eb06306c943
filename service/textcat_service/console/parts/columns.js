// A file's first rows, with a choice above each column of what it is.

import { h, userText } from "../dom.js";
import { table } from "../widgets.js";

const ROLES = {
  text: "Text",
  label: "Label",
  levels: "Label level",
  time: "Date",
  group: "Whose it is",
  fields: "Extra value",
};
const PURPOSES = {
  levels: "Levels are joined from left to right.",
  time: "The latest rows will test it.",
  group: "It will be tested on other people's rows.",
  fields: "It learns from this too.",
};
const LIKE_A_DATE =
  /\d{1,4}[-./ ](\d\d?|\p{L}{3,})[-./ ,]+\d|^\p{L}{3,}\.? \d\d?,? \d{4}|^\d{8,13}$/u;

/** The columns of each role, and why the server took those that it did. */
export const NOTHING_CHOSEN = {
  ...Object.fromEntries(Object.keys(ROLES).map((role) => [role, []])),
  reasons: {},
  declinesTime: false,
};

export const chosenIn = (preview, { levels, reasons }) => ({
  text: preview.text_columns,
  label: levels.length ? [] : preview.label_columns,
  time: [preview.time_column ?? []].flat(),
  reasons: { ...reasons, ...preview.reasons },
});

/** `onChange` is given what is `chosen` after the change. A pool has only texts. */
export function firstRows(preview, chosen, onChange, labelled) {
  const described = preview.columns.map((name, index) => {
    const role = roleOf(name, chosen);
    const offered = labelled ? rolesFor(preview, index) : ["text"];
    const onchange = ({ target }) =>
      onChange(withRole(chosen, name, target.value, preview.columns));
    const choice = h(
      "select",
      { id: `role-${index}`, class: role && "chosen", "aria-label": `Use of ${name}`, onchange },
      h("option", { value: "" }, "Not used"),
      Object.entries(ROLES)
        .filter(([value]) => value === role || offered.includes(value))
        .map(([value, title]) => h("option", { value, selected: value === role }, title)),
    );
    const why = role ? [chosen.reasons[name], PURPOSES[role]] : [chanceOf(preview, name)];
    return {
      title: h(
        "div",
        { class: "role" },
        userText(name),
        choice,
        h("small", why.filter(Boolean).join(" ")),
      ),
      wide: role === "text",
      cell: (row) =>
        h("div", { class: role ? "excerpt" : "excerpt quiet", dir: "auto" }, row[index]),
    };
  });
  return table("First rows", described, preview.first_rows.slice(0, 5));
}

const roleOf = (name, chosen) => Object.keys(ROLES).find((role) => chosen[role].includes(name));

/** With only a text and a label, there is nothing else for a column to be. */
function rolesFor({ columns, first_rows }, index) {
  const isDated = first_rows.some((row) => LIKE_A_DATE.test(row[index].slice(0, 40)));
  const others = isDated ? ["time"] : ["levels", "group", "fields"];
  return ["text", "label", ...(columns.length > 2 ? others : [])];
}

function chanceOf({ possible_groups, possible_fields }, name) {
  if (possible_groups.includes(name)) return "Could be a customer or source.";
  return possible_fields.includes(name) && "Could be an extra value.";
}

function withRole(chosen, column, role, columns) {
  const { [column]: _, ...reasons } = chosen.reasons;
  const next = { reasons, declinesTime: chosen.declinesTime || chosen.time.includes(column) };
  for (const each of Object.keys(ROLES))
    next[each] = chosen[each].filter((name) => name !== column);
  // Texts are joined, and so are the columns of a file with one for each label. A lone one moves.
  if (role === "time" || role === "group" || (role === "label" && chosen.label.length === 1)) {
    next[role] = [];
  }
  if (role === "label") next.levels = [];
  if (role === "levels") next.levels.push(...next.label.splice(0));
  next[role]?.push(column);
  next.levels.sort((a, b) => columns.indexOf(a) - columns.indexOf(b));
  return next;
}
