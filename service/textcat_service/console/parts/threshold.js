// The trade between how much is answered and how much of that is right.

import { coverageChart } from "../charts.js";
import { fill, h, percent } from "../dom.js";
import { action, card, field, figure, hint, liveRegion } from "../widgets.js";
import { saveDecision } from "./decision.js";

export function thresholdCard({ model: { name, report, options, drift }, refresh }) {
  const [outcome, region] = [h("output", { class: "figures" }), liveRegion()];
  const saved = options.target_precision;
  const slider = h("input", {
    type: "range",
    min: Math.min(90, Math.floor(100 * Math.min(report.curve.at(-1).precision, saved ?? 1))) || 1,
    max: 99.5,
    step: 0.5,
    value: 100 * (saved ?? 0.95),
    oninput: () => update(),
  });
  const wanted = () => Number((slider.value / 100).toFixed(3));
  const save = action(
    "Save for this model",
    region,
    () =>
      change(
        { target_precision: wanted() },
        `Saved. It answers only where ${percent(wanted())} will be right.`,
      ),
    { class: "primary" },
  );
  const reset = action("Answer everything", region, () =>
    change({ min_confidence: 0 }, "Saved. It answers whatever it can."),
  );

  function update() {
    const coverage = wanted() === saved ? report.coverage : coverageAt(wanted(), report);
    slider.ariaValueText = percent(wanted());
    save.disabled = !coverage || wanted() === saved;
    fill(
      outcome,
      figure(percent(wanted()), "of answers right"),
      figure(coverage ? `≈ ${percent(coverage, 0)}` : "None", "handled automatically"),
    );
  }

  async function change(json, message) {
    await saveDecision(name, json);
    refresh(message);
  }

  update();
  const hasThreshold = Boolean(saved || options.min_confidence);
  return card(
    "How sure should it be?",
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        hint(
          "The model can leave the texts that it is unsure of to a person. The more precision you want, the fewer it handles.",
        ),
        h("p", present(options)),
        field("Precision wanted", slider),
        outcome,
        drift && h("div", { class: "row" }, save, hasThreshold && reset),
        region,
      ),
      coverageChart(report),
    ),
  );
}

function present({ target_precision, min_confidence }) {
  if (target_precision) return `It is now set to a precision of ${percent(target_precision)}.`;
  return min_confidence
    ? "It now has a fixed threshold."
    : "It now answers every text in which it knows a word.";
}

/** As the server decides it, but at the curve's points alone, so it errs a little low. */
export function coverageAt(wanted, { curve, measured_on: { rows } }) {
  const isEnough = ({ precision, coverage }) =>
    precision * coverage * rows >= wanted * (coverage * rows + 1);
  return curve.findLast(isEnough)?.coverage ?? 0;
}
