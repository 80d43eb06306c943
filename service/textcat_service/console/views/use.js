// Put the model to work on a file, or take it away.

import { download, path, request } from "../api.js";
import { fill, h, number, percent, userText } from "../dom.js";
import { runJob } from "../jobs.js";
import {
  action,
  attempt,
  bar,
  card,
  figure,
  fileDrop,
  hint,
  latestOnly,
  liveRegion,
  notice,
  readOnlyNotice,
  showDialog,
  table,
  textsLocator,
  warningList,
} from "../widgets.js";

export const show = (context) =>
  context.model.drift ? [scoringCard(context), modelCard(context)] : readOnlyNotice();

function scoringCard({ model, signal }) {
  const [region, outcome] = [liveRegion(), liveRegion()];
  const locator = textsLocator();
  const nextSignal = latestOnly(signal);
  const score = (file) =>
    attempt(region, async () => {
      fill(outcome);
      const form = { file, ...locator.form() };
      const job = await runJob(region, path`models/${model.name}/score`, {
        form,
        signal: nextSignal(),
      });
      if (!job) return;
      const save = () => download(path`jobs/${job.id}/file`);
      fill(outcome, totals(job.result, action("Download again", region, save, { class: "link" })));
      await save();
    });
  return card(
    "Label a spreadsheet",
    fileDrop(
      "Drop a file of texts, or choose one",
      "It comes back with each row's label, the confidence, and whether it needs review.",
      score,
    ),
    region,
    outcome,
    model.report?.coverage > 0.99 &&
      hint(
        "It answers even when it is unsure. To have such rows marked for review, save a precision under Judge.",
      ),
    locator.element,
  );
}

function totals({ file, rows, needs_review, review_share, labels, text_columns, warnings }, again) {
  const given = Object.entries(labels)
    .map(([label, total]) => ({ label, ...total }))
    .filter((each) => each.rows > 0);
  const columns = [
    { title: "Label", cell: ({ label }) => userText(label) },
    { title: "Rows", numeric: true, cell: (each) => number(each.rows) },
    { title: "To review", numeric: true, cell: (each) => number(each.needs_review) },
    { title: "", wide: true, cell: (each) => bar(each.rows / given[0].rows) },
  ];
  return [
    notice(
      "success",
      userText(file.name),
      " is in your downloads. The texts were read from “",
      userText(text_columns),
      "”. ",
      again,
    ),
    warningList(warnings),
    h(
      "div",
      { class: "figures" },
      figure(number(rows), "Rows"),
      figure(percent(1 - review_share), "Handled automatically"),
      figure(number(needs_review), "To review"),
    ),
    table("Rows for each label", columns, given),
  ];
}

function modelCard({ model: { name, version, size }, signal }) {
  const region = liveRegion();
  const getModel = () => download(path`models/${name}/file`, { query: { version } });
  const getExamples = () => download(path`models/${name}/examples`, { query: { format: "xlsx" } });
  return card(
    "Take it with you",
    hint(
      `The model is one file of ${(size / 1e6).toFixed(1)} MB, for Python, the command line or another server. It holds the words of your texts, so guard it as you do those.`,
    ),
    h(
      "div",
      { class: "row" },
      action("Download the model", region, getModel, { class: "primary" }),
      action("Download its examples", region, getExamples),
      h(
        "button",
        { type: "button", class: "danger apart", onclick: () => confirmDeletion(name, signal) },
        "Delete…",
      ),
    ),
    region,
  );
}

function confirmDeletion(name, signal) {
  const region = liveRegion();
  const remove = async () => {
    await request("DELETE", path`models/${name}`);
    location.hash = "#/";
  };
  const content = [
    h("p", "Every version goes, with the stored examples and corrections. This cannot be undone."),
    h("div", { class: "row" }, action("Delete the model", region, remove, { class: "danger" })),
    region,
  ];
  showDialog(["Delete ", userText(name), "?"], content, signal);
}
