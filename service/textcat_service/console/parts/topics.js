// Topics that the server has found, any of which can be named and made a category.

import { fill, h, percent, userText } from "../dom.js";
import { attempt, hint, liveRegion } from "../widgets.js";

/** `adopt(name, description)` may be slow, and may fail. */
export const topicList = (topics, adopt) =>
  h(
    "ul",
    { class: "topics", "aria-label": "Topics", tabindex: 0 },
    topics.map((topic) => item(topic, adopt)),
  );

function item({ terms, texts, share, label }, adopt) {
  const region = liveRegion();
  const name = h("input", {
    dir: "auto",
    required: true,
    pattern: "[^:]*[^:\\s][^:]*",
    title: "A name without a colon.",
    value: terms.slice(0, 2).join(" "),
    "aria-label": "Name of the category",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(region, async () => {
      form.hidden = true;
      try {
        await adopt(name.value.trim(), terms.join(", "));
      } catch (error) {
        form.hidden = false;
        throw error;
      }
      fill(region, hint("Added as ", userText(name.value.trim())));
    });
  };
  const form = h("form", { class: "row", onsubmit }, name, h("button", "Add"));
  return h(
    "li",
    h(
      "div",
      h("strong", userText(terms.slice(0, 5))),
      h(
        "small",
        `${percent(share)} of the texts`,
        label !== null && [" · now taken for ", userText(label)],
      ),
      texts
        .slice(0, 2)
        .map((text) => h("div", { class: "excerpt quiet", dir: "auto" }, text.slice(0, 300))),
    ),
    h("div", form, region),
  );
}
