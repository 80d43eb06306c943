// Put the model to work on a file, or take it away.

import { download, path, request } from "../api.js";
import { fileSize, fill, h, number, percent, userText } from "../dom.js";
import { forgetDraftsOf } from "../drafts.js";
import { followJob, recentJobs, runJob } from "../jobs.js";
import { firstRows, NOTHING_CHOSEN } from "../parts/columns.js";
import { fileSettings } from "../parts/source.js";
import {
  action,
  attempt,
  bar,
  card,
  confirmation,
  figure,
  fileDrop,
  hint,
  latestOnly,
  liveRegion,
  notice,
  readOnlyNotice,
  table,
  warningList,
} from "../widgets.js";

export async function show(context) {
  const { model, signal } = context;
  if (!model.drift) return readOnlyNotice();
  const jobs = await recentJobs({ model: model.name, kind: "score", limit: 2 }, signal);
  return [scoringCard(context, jobs), modelCard(context)];
}

function scoringCard({ model, signal }, [last, earlier]) {
  const [region, outcome, chooser] = [liveRegion(), liveRegion(), liveRegion()];
  const settings = fileSettings(["sheet", "encoding"]);
  const nextSignal = latestOnly(signal);
  const others = hint("Earlier files are under ", h("a", { href: "#/jobs" }, "Jobs"), ".");
  others.hidden = !earlier;

  /** `file` is the one that was sent, if that was done in this view. */
  async function finish(job, file) {
    if (!job) return;
    const { rows, text_columns, file: scored } = job.result;
    if (!rows) throw new Error("That file has no rows to label. Choose another.");
    const state = h("span", " is ready. ");
    const save = async () => {
      await download(path`jobs/${job.id}/file`);
      fill(state, " is in your downloads. ");
    };
    const change =
      file &&
      action("Choose other columns", chooser, () => chooseColumns(file, text_columns), {
        class: "link",
      });
    fill(
      outcome,
      notice(
        "success",
        userText(scored.name),
        state,
        action("Download it", region, save, { class: "link" }),
      ),
      hint("The texts were read from “", userText(text_columns), "”. ", change),
      chooser,
      totals(job.result),
    );
    if (file) await save();
  }

  const score = (file, text) =>
    attempt(region, async () => {
      others.hidden &&= !last && !outcome.firstChild && !region.querySelector(".job");
      fill(outcome);
      fill(chooser);
      const options = { form: { file, text, ...settings.values() }, signal: nextSignal() };
      const about = { kind: "score", model: model.name };
      const job = await runJob(region, path`models/${model.name}/score`, about, options).catch(
        (error) => {
          // The columns may be what it could not settle.
          if (error.status === 422)
            chooseColumns(file, text ?? []).then(
              () => fill(outcome, chooser),
              () => {},
            );
          throw error;
        },
      );
      await finish(job, file);
    });

  async function chooseColumns(file, text) {
    const form = { file, labelled: false, ...settings.values() };
    const preview = await request("POST", "preview", { form, signal });
    const draw = (chosen) => {
      const again = h(
        "button",
        { type: "button", disabled: !chosen.text.length, onclick: () => score(file, chosen.text) },
        "Label it again",
      );
      fill(chooser, firstRows(preview, chosen, draw, false), h("div", again));
    };
    if (preview.first_rows.length) draw({ ...NOTHING_CHOSEN, text });
  }

  if (last) attempt(region, async () => finish(await followJob(region, last, nextSignal())));
  return card(
    "Label a spreadsheet",
    fileDrop(
      "Drop a file of texts, or choose one",
      "It comes back with each row's label, the confidence, and whether it needs review.",
      (file) => score(file),
    ),
    region,
    outcome,
    model.report?.coverage > 0.99 &&
      hint(
        "It answers even when it is unsure. To have such rows marked for review, save a precision under Judge.",
      ),
    others,
    settings.element,
  );
}

function totals({ rows, needs_review, review_share, labels, warnings }) {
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
  const remove = async () => {
    const loss =
      "Every version goes, with the stored examples and corrections. This cannot be undone.";
    if (!(await confirmation(["Delete ", userText(name), "?"], loss, "Delete the model", signal)))
      return;
    await request("DELETE", path`models/${name}`);
    forgetDraftsOf(name);
    location.hash = "#/";
  };
  return card(
    "Take it with you",
    hint(
      `The model is one file of ${fileSize(size)}, for Python, the command line or another server. It holds the words of your texts, so guard it as you do those.`,
    ),
    h(
      "div",
      { class: "row" },
      action("Download the model", region, getModel, { class: "primary" }),
      action("Download its examples", region, getExamples),
      action("Delete…", region, remove, { class: "danger apart" }),
    ),
    region,
  );
}
