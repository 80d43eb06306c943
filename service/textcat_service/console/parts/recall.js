// Labels that must not be missed, even at the price of false alarms.

import { fill, h, percent, userText } from "../dom.js";
import { MOST_LISTED, action, card, field, hint, liveRegion } from "../widgets.js";
import { saveDecision } from "./decision.js";

export function recallCard({ model: { name, report, options }, refresh }) {
  const [region, now] = [liveRegion(), hint()];
  const targets = Object.entries(options.target_recall ?? {});
  const measured = Object.entries(report.per_label).filter(([, { support }]) => support > 0);
  // A target needs many texts to rest on, so among thousands of labels the largest are offered.
  measured.sort(([, a], [, b]) => b.support - a.support).splice(MOST_LISTED);
  measured.sort(([, a], [, b]) => a.recall - b.recall);
  const label = h(
    "select",
    { onchange: update },
    measured.map(([value]) => h("option", { value }, value)),
  );
  const share = h("input", { type: "range", min: 50, max: 99, value: 90, oninput: update });
  const save = action("", region, () => change([...targets, [label.value, share.value / 100]]), {
    class: "primary",
  });

  function update() {
    share.ariaValueText = `${share.value}%`;
    fill(save, `Catch ${share.value}% of it`);
    fill(now, "It now ", outcome(report.per_label[label.value]));
  }

  async function change(entries) {
    const json = { target_recall: entries.length ? Object.fromEntries(entries) : null };
    await saveDecision(name, json);
    refresh("Saved. The figures below are those of the new setting.");
  }

  const target = ([own, wanted]) =>
    h(
      "li",
      { class: "row" },
      h(
        "span",
        `Set to catch ${percent(wanted, 0)} of `,
        userText(own),
        ". ",
        Object.hasOwn(report.per_label, own) && ["It ", outcome(report.per_label[own])],
      ),
      action("Remove", region, () => change(targets.filter(([other]) => other !== own)), {
        class: "link",
      }),
    );
  update();
  return card(
    "Is there a label that it must not miss?",
    hint("It can give a label more readily. More texts then get that label wrongly."),
    h(
      "div",
      { class: "row fields" },
      field("Label to catch", label),
      field("Share to catch", share),
      save,
    ),
    now,
    h("ul", { class: "changes stack" }, targets.map(target)),
    region,
  );
}

const outcome = ({ recall, precision }) =>
  `catches ${percent(recall)} of these texts, and is right ${percent(precision)} of the times that it gives the label.`;
