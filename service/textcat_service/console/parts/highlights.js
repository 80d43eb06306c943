// A text with the words marked that decided its label.

import { h } from "../dom.js";

/** The terms' `start` and `end` count code points, where a string's indices would not. */
export function highlighted(text, terms) {
  const letters = [...text];
  const weights = new Float64Array(letters.length);
  for (const { text: term, start, end, weight } of terms) {
    const share = weight / term.split(/\s+/).length;
    for (let at = start; at < end; at++) if (letters[at].trim()) weights[at] += share;
  }
  const greatest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
  const runs = [];
  letters.forEach((letter, at) => {
    const kind = kindOf(weights[at] / greatest);
    if (runs.at(-1)?.kind === kind) runs.at(-1).text += letter;
    else runs.push({ kind, text: letter });
  });
  return h(
    "p",
    { class: "passage", dir: "auto", tabindex: 0 },
    runs.map((run) => (run.kind ? h("mark", { class: run.kind }, run.text) : run.text)),
  );
}

function kindOf(strength) {
  if (strength >= 0.6) return "for strong";
  if (strength >= 0.2) return "for";
  return strength <= -0.2 ? "against" : "";
}
