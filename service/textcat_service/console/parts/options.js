// Form fields for the options of GET /options. A blank one keeps its default.

import { fill, h } from "../dom.js";
import { field, hint } from "../widgets.js";

export function optionFields(options) {
  const learner = options.find(({ name }) => name === "method");
  const shared = options.filter((option) => !option.methods.length && option !== learner);
  const own = h("div", { class: "contents" });
  const method = optionField(learner);
  method.addEventListener("change", ({ target }) =>
    fill(own, options.filter(({ methods }) => methods.includes(target.value)).map(optionField)),
  );
  return h(
    "div",
    { class: "stack" },
    hint("The defaults suit most files. Choosing a method shows its own options."),
    h("div", { class: "options" }, method, own, shared.map(optionField)),
  );
}

function optionField({ name, description, choices }) {
  const attributes = { name, "aria-describedby": `about-${name}` };
  const control = choices
    ? h(
        "select",
        attributes,
        h("option", { value: "" }, "Default"),
        choices.map((choice) => h("option", choice)),
      )
    : h("input", { ...attributes, placeholder: "Default" });
  return h("div", field(name, control), h("small", { id: `about-${name}` }, description));
}
