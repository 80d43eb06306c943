// Type a text, and see what the model makes of it and why.

import { path, request } from "../api.js";
import { fill, h, percent, sureness, userText } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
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
const RANKED_LABELS = 5;
const MOST_LABELS = 30;

export function show({ model, signal }) {
  const [verdict, details, code] = [liveRegion(), h("div", { class: "columns" }), snippets()];
  const nextSignal = latestOnly(signal);
  const key = `${model.name} try`;
  const begun = new Map(draft(key, []));
  let pause;

  async function ask() {
    const [text, signal] = [input.value, nextSignal()];
    const given = values
      .filter(({ value }) => value.trim())
      .map(({ name, value }) => [name, value]);
    keepDraft(key, [["", text], ...given]);
    const fields = given.length ? Object.fromEntries(given) : undefined;
    const top_k = model.multi_label ? MOST_LABELS : RANKED_LABELS;
    const json = { model: model.name, text, fields, top_k, explain: true };
    code.update(json);
    if (!text.trim() && !fields) return [fill(verdict), fill(details)];
    // Half-typed texts are no traffic to judge the model by.
    const options = { json: { ...json, trial: true }, signal };
    const {
      predictions: [prediction],
    } = await request("POST", "classify", options).catch((error) => {
      if (!signal.aborted) fill(details);
      throw error;
    });
    fill(
      verdict,
      statement(prediction),
      prediction.reason !== "no_known_terms" && remarks(prediction),
    );
    fill(
      details,
      prediction.reason !== "no_known_terms" && [ranking(prediction), reasons(text, prediction)],
    );
  }

  function oninput() {
    clearTimeout(pause);
    pause = setTimeout(() => attempt(verdict, ask), PAUSE_MILLISECONDS);
  }

  const placeholder = "Type or paste a text like those that it was trained on";
  const input = h("textarea", { rows: 3, dir: "auto", autofocus: true, placeholder, oninput });
  const values = model.fields.map((name) =>
    h("input", { name, value: begun.get(name), dir: "auto", placeholder: "Optional", oninput }),
  );
  input.value = begun.get("") ?? "";
  attempt(verdict, ask);
  return [
    h(
      "section",
      { class: "card stack" },
      field("Text", input),
      values.length > 0 &&
        h(
          "div",
          { class: "row fields" },
          values.map((each) => field(userText(each.name), each)),
        ),
      verdict,
      details,
      expectation(model),
    ),
    card("The same from a program", code.element),
  ];
}

const expectation = ({ name, report, multi_label }) =>
  !report
    ? hint("It has not been measured, so there is no telling yet how often it is right.")
    : hint(
        multi_label ? "All its labels were" : "Its best guess was",
        ` right for ${percent(report.accuracy)} of texts that it had not seen. `,
        h("a", { href: path`#/models/${name}/judge` }, "See the figures"),
      );

function statement({ labels, confidence, reason, ranking }) {
  const [best] = ranking;
  if (reason === "no_known_terms") {
    return notice(
      "warning",
      h("strong", "No answer. "),
      "The model knows none of these words, so it has nothing to go by.",
    );
  }
  if (reason) {
    return notice(
      "warning",
      h("strong", "No answer. "),
      ["Its best guess is ", userText(best.label), ", but it is not sure enough. "],
      "A person should look at this one.",
    );
  }
  if (!labels.length) return h("p", { class: "verdict" }, h("strong", "No label applies"));
  const answer = (label, index) => {
    const own = index ? ranking.find((each) => each.label === label)?.probability : confidence;
    const figure = typeof own === "number" && h("span", { class: "quiet" }, sureness(own));
    return h("span", h("strong", userText(label)), " ", figure);
  };
  return h("p", { class: "verdict" }, labels.map(answer));
}

function remarks({ path: steps, label, abstained, unknown_words }) {
  const step = ({ label: node, probability }, level) => {
    const name = level
      ? node.slice(steps[level - 1].label.length).replace(/^[^\p{L}\p{N}]+/u, "")
      : node;
    return h(
      "li",
      userText(name || node),
      probability !== null && h("small", sureness(probability)),
    );
  };
  return [
    steps?.length > 1 &&
      h("ol", { class: "path", "aria-label": "Path of the best guess" }, steps.map(step)),
    steps &&
      !abstained &&
      label !== steps.at(-1).label &&
      hint("It is not sure enough to go further down."),
    unknown_words >= 0.5 && hint(`It does not know ${percent(unknown_words, 0)} of these words.`),
  ];
}

function ranking({ ranking, confidence, labels }) {
  const likelihood = [
    { title: "", wide: true, cell: ({ probability }) => bar(probability) },
    { title: "Likelihood", numeric: true, cell: ({ probability }) => percent(probability) },
  ];
  const score = { title: "Score", numeric: true, cell: ({ raw_score }) => raw_score.toFixed(2) };
  const label = { title: "Label", cell: (ranked) => userText(ranked.label) };
  return table(
    "Ranked labels",
    [label, ...(confidence === null ? [score] : likelihood)],
    ranking.slice(0, Math.max(RANKED_LABELS, labels.length + 1)),
  );
}

function reasons(
  typed,
  { explanation: { terms, neighbors, encoder, text, fields }, ranking: [best] },
) {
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
    fields?.length > 0 && table("What the values add", FIELD_COLUMNS, fields),
    encoder !== null && hint(encoderShare(encoder, terms)),
    neighbors.length > 0 && table("Most similar examples", NEIGHBOR_COLUMNS, neighbors.slice(0, 5)),
  );
}

const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`;

function encoderShare(encoder, terms) {
  const words = terms.reduce((sum, { weight }) => sum + weight, 0);
  return `The meaning of the whole text, as the encoder reads it, adds ${signed(encoder)} to the score, and its words add ${signed(words)}.`;
}

const FIELD_COLUMNS = [
  { title: "Extra value", cell: ({ name, value }) => [userText(name), ": ", userText(value)] },
  { title: "Adds to the score", numeric: true, cell: ({ weight }) => signed(weight) },
];

const NEIGHBOR_COLUMNS = [
  { title: "Similar example", cell: ({ id }) => userText(id) },
  { title: "Its label", cell: ({ label }) => userText(label) },
  { title: "Similarity", numeric: true, cell: ({ similarity }) => similarity.toFixed(2) },
];
