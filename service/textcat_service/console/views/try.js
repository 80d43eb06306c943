// Type a text, and see what the model makes of it and why.

import { path, request } from "../api.js";
import { fill, h, percent, sureness, userText } from "../dom.js";
import { highlighted } from "../parts/highlights.js";
import { snippets } from "../parts/snippets.js";
import {
  attempt,
  bar,
  card,
  field,
  hint,
  latestOnly,
  liveRegion,
  notice,
  table,
} from "../widgets.js";

const PAUSE_MILLISECONDS = 100;

export function show({ model, signal }) {
  const [verdict, details, code] = [liveRegion(), h("div", { class: "columns" }), snippets()];
  const nextSignal = latestOnly(signal);
  let pause;

  const classify = () =>
    attempt(verdict, async () => {
      const [text, signal] = [input.value, nextSignal()];
      const json = { model: model.name, text, top_k: 5, explain: true };
      code.update(json);
      if (!text.trim()) return [fill(verdict), fill(details)];
      // Half-typed texts are no traffic to judge the model by.
      const reply = await request("POST", "classify", { json: { ...json, trial: true }, signal });
      const [prediction] = reply.predictions;
      fill(verdict, statement(prediction));
      fill(
        details,
        prediction.reason !== "no_known_terms" && [ranking(prediction), reasons(text, prediction)],
      );
    });

  const input = h("textarea", {
    rows: 3,
    dir: "auto",
    autofocus: true,
    placeholder: "Type or paste a text like those that it was trained on",
    oninput() {
      clearTimeout(pause);
      pause = setTimeout(classify, PAUSE_MILLISECONDS);
    },
  });
  classify();
  return [
    h(
      "section",
      { class: "card stack" },
      field("Text", input),
      verdict,
      details,
      expectation(model),
    ),
    card("The same from a program", code.element),
  ];
}

const expectation = ({ name, report, multi_label }) =>
  report &&
  hint(
    multi_label ? "All its labels were" : "Its best guess was",
    ` right for ${percent(report.accuracy)} of texts that it had not seen. `,
    h("a", { href: path`#/models/${name}/judge` }, "See the figures"),
  );

function statement({ labels, confidence, reason, ranking: [best] }) {
  if (reason === "no_known_terms") {
    return notice("warning", h("strong", "No answer. "), "The model knows none of these words.");
  }
  if (reason) {
    return notice(
      "warning",
      h("strong", "No answer. "),
      ["Its best guess is ", userText(best.label), ", but it is not sure enough. "],
      "A person should look at this one.",
    );
  }
  return h(
    "p",
    { class: "verdict" },
    labels.map((label) => h("strong", userText(label))),
    confidence !== null && h("span", { class: "quiet" }, sureness(confidence)),
  );
}

function ranking({ ranking, confidence }) {
  const likelihood = [
    { title: "", wide: true, cell: ({ probability }) => bar(probability) },
    { title: "Likelihood", numeric: true, cell: ({ probability }) => percent(probability) },
  ];
  const score = { title: "Score", numeric: true, cell: ({ raw_score }) => raw_score.toFixed(2) };
  const label = { title: "Label", cell: (ranked) => userText(ranked.label) };
  return table("Ranked labels", [label, ...(confidence === null ? [score] : likelihood)], ranking);
}

function reasons(typed, { explanation: { terms, neighbors, encoder, text }, ranking: [best] }) {
  return h(
    "div",
    { class: "stack reasons" },
    terms.length > 0 && [
      h("h3", "Why ", userText(best.label)),
      highlighted(text ?? typed, terms),
      h(
        "small",
        h("mark", { class: "for strong" }, "Speaks for it"),
        " ",
        h("mark", { class: "against" }, "Speaks against it"),
      ),
    ],
    encoder !== null && hint(encoderShare(encoder, terms)),
    neighbors.length > 0 && table("Most similar examples", NEIGHBOR_COLUMNS, neighbors.slice(0, 5)),
  );
}

function encoderShare(encoder, terms) {
  const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`;
  const words = terms.reduce((sum, { weight }) => sum + weight, 0);
  return `The meaning of the whole text, as the encoder reads it, adds ${signed(encoder)} to the score, and its words add ${signed(words)}.`;
}

const NEIGHBOR_COLUMNS = [
  { title: "Similar example", cell: ({ id }) => userText(id) },
  { title: "Its label", cell: ({ label }) => userText(label) },
  { title: "Similarity", numeric: true, cell: ({ similarity }) => similarity.toFixed(2) },
];
