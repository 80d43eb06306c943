// From a file to a model: see how the file is read, correct that if need be, and train.

import { get, path, request } from "../api.js";
import { count, fill, h, number, userText } from "../dom.js";
import { runJob } from "../jobs.js";
import { firstRows } from "../parts/columns.js";
import { optionFields } from "../parts/options.js";
import {
  action,
  attempt,
  bar,
  busy,
  card,
  field,
  fileDrop,
  hint,
  latestOnly,
  liveRegion,
  notice,
  plain,
  table,
  warningList,
} from "../widgets.js";

const HAS_SHEETS = /\.(xls[xmb]?|ods|zip|tar|tgz|tar\.gz)$/i;

export async function show({ signal }) {
  const [{ options }, { models }] = await Promise.all([
    get("options", { signal }),
    get("models", { signal }),
  ]);
  const [status, sheetField, findings] = [
    liveRegion(),
    h("div", { class: "stack" }),
    h("div", { class: "sections" }),
  ];
  const nextSignal = latestOnly(signal);
  let source;
  const starter = startCard(options, models, () => source, signal);

  const present = (preview) => {
    const focused = document.activeElement.id;
    fill(status, !preview.obstacle && notice("success", summary(source.file, preview)));
    const onChoice = (chosen) => choose(chosen, preview);
    fill(findings, rowsCard(preview, source, onChoice), preview.rows > 0 && labelsCard(preview));
    starter.hidden = Boolean(preview.obstacle);
    document.getElementById(focused)?.focus();
  };

  const read = (changes) =>
    attempt(status, async () => {
      source = { ...source, ...changes };
      starter.hidden = true;
      fill(status, busy(["Reading ", userText(source.file.name)]));
      const preview = await request("POST", "preview", { form: source, signal: nextSignal() });
      if (preview.rows)
        Object.assign(source, { text: preview.text_columns, label: preview.label_columns });
      present(preview);
    });

  // The server would fill an emptied role with a guess, which the user would then have to undo.
  const choose = (chosen, preview) => {
    const missing = ["text", "label"].find((role) => !chosen[role].length);
    if (!missing || !preview.text_columns.length) return read(chosen);
    nextSignal();
    Object.assign(source, chosen);
    present({ ...preview, rows: 0, obstacle: `Choose the column that holds the ${missing}.` });
  };

  const readAfresh = (changes) => {
    fill(findings);
    read({ ...changes, text: [], label: [] });
  };

  const open = (file) => {
    const onchange = ({ target }) => readAfresh({ sheet: target.value });
    const sheet = h("input", { onchange, placeholder: "The likeliest" });
    fill(sheetField, HAS_SHEETS.test(file.name) && field("Sheet, or file inside", sheet));
    starter.querySelector("[name=name]").value = nameFor(file, models);
    readAfresh({ file, sheet: null });
  };

  return [
    h("h1", "Train a model"),
    card(
      "Your file",
      fileDrop(
        "Drop a file of labelled texts, or choose one",
        "Excel, CSV, JSON and others, in any language. Each row needs a text and its label.",
        open,
      ),
      sheetField,
      status,
    ),
    findings,
    starter,
  ];
}

const summary = (file, { rows, labels, multi_label }) => [
  userText(file.name),
  ` has ${count(rows, "text")} and ${count(labels.length, "label")}.`,
  multi_label && " A text can have several labels.",
];

const rowsCard = (preview, source, onChoice) =>
  card(
    "First rows",
    hint("Check which columns hold the text and the label."),
    firstRows(preview, source, onChoice),
    preview.obstacle && notice("error", plain(preview.obstacle)),
    warningList(preview.warnings),
  );

function labelsCard({ labels }) {
  const columns = [
    { title: "Label", cell: ({ label }) => userText(label) },
    { title: "Texts", numeric: true, cell: ({ rows }) => number(rows) },
    { title: "", wide: true, cell: ({ rows }) => bar(rows / labels[0].rows) },
  ];
  return card("Labels", table("Texts for each label", columns, labels));
}

function startCard(options, models, currentSource, signal) {
  const [region, clash] = [liveRegion(), liveRegion()];
  const oninput = () =>
    fill(
      clash,
      models.some((model) => model.name === name.value) &&
        notice("warning", "That model exists. This makes its next version, from this file alone."),
    );
  const name = h("input", {
    name: "name",
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
    title: "Up to 64 English letters, digits, dots, dashes and underscores.",
    oninput,
  });
  const train = async () => {
    if (!form.reportValidity()) return;
    const fields = { ...Object.fromEntries(new FormData(form)), ...currentSource() };
    const job = await runJob(region, "train", { form: fields, signal });
    if (job) location.hash = path`#/models/${job.model}/try`;
  };
  const button = action("Train", region, train, { class: "primary", type: "submit" });
  const form = h(
    "form",
    {
      class: "card stack",
      hidden: true,
      novalidate: true,
      onsubmit: (event) => event.preventDefault(),
    },
    h("h2", "Train"),
    h("div", { class: "row fields" }, field("Name of the model", name), button),
    clash,
    region,
    h("details", h("summary", "Options"), optionFields(options)),
  );
  return form;
}

/** A name that the server accepts, and that no model has. */
function nameFor(file, models) {
  const plain = file.name.normalize("NFKD").replace(/\..*$|\p{Mark}/gu, "");
  const stem = (plain.match(/[A-Za-z0-9]+/g) ?? ["model"]).join("-").slice(0, 60).toLowerCase();
  const taken = new Set(models.map(({ name }) => name));
  let name = stem;
  for (let copy = 2; taken.has(name); copy++) name = `${stem}-${copy}`;
  return name;
}
