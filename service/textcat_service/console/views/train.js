// From a labelled file to a model: see how the file is read, correct that if need be, and train.

import { get } from "../api.js";
import { count, fill, h, number, userText } from "../dom.js";
import { launchCard } from "../parts/launch.js";
import { optionFields } from "../parts/options.js";
import { sourceCards } from "../parts/source.js";
import { bar, card, hint, table } from "../widgets.js";

export async function show({ signal }) {
  const { options } = await get("options", { signal });
  const labels = h("div", { class: "contents" });
  const request = () => {
    const fields = source.form();
    const paths = labels.querySelector("input:checked");
    return { file: fields.file, fields: { ...fields, ...(paths && { hierarchy: paths.value }) } };
  };
  const launch = launchCard(
    { verb: "Train", step: "try", request, onTrained: (file) => source.forget(file), signal },
    h("details", h("summary", "Options"), optionFields(options)),
  );
  const source = sourceCards({
    labelled: true,
    title: "Drop a file of labelled texts, or choose one",
    note: "Excel, CSV, JSON and others, in any language. Each row needs a text and its label.",
    summary,
    onFile: launch.onFile,
    onPreview(preview) {
      fill(labels, preview && labelsCard(preview));
      launch.form.hidden = !preview;
    },
    signal,
  });
  const otherwise = hint("No labels yet? ", h("a", { href: "#/start" }, "Start without them"));
  return [
    h("div", { class: "page-title" }, h("h1", "Train a model"), otherwise),
    source.element,
    labels,
    launch.element,
  ];
}

const summary = ({ rows, label_count, multi_label }) => [
  ` has ${count(rows, "text")} and ${count(label_count, "label")}.`,
  multi_label && " A text can have several labels.",
];

function labelsCard({ labels, warnings }) {
  const columns = [
    { title: "Label", cell: ({ label }) => userText(label) },
    { title: "Texts", numeric: true, cell: ({ rows }) => number(rows) },
    { title: "", wide: true, cell: ({ rows }) => bar(rows / labels[0].rows) },
  ];
  // The server names the mark where the labels look like paths.
  const mark = warnings
    .join()
    .match(/hierarchy='(.+?)'/)?.[1]
    .replace("\\\\", "\\");
  return card(
    "Labels",
    table("Texts for each label", columns, labels),
    mark &&
      h(
        "label",
        h("input", { type: "checkbox", value: mark, checked: true }),
        ` These are paths, with “${mark.trim()}” between levels. Where it is unsure, it can answer with a parent.`,
      ),
  );
}
