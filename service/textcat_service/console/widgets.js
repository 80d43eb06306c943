// The pieces that more than one view is made of.

import { fill, h, number } from "./dom.js";
import { plain } from "./messages.js";

const LONGEST_SHOWN = 20_000;
export const MOST_LISTED = 300; // rows or options, of which a browser lays out only so many quickly

/** `kind` is "info", "success", "warning" or "error". */
export const notice = (kind, ...content) =>
  h("div", { class: `notice ${kind}`, role: kind === "error" ? "alert" : null }, content);

export const warningList = (warnings) =>
  warnings.length > 0 &&
  notice(
    "warning",
    h(
      "ul",
      warnings.map((warning) => h("li", plain(warning))),
    ),
  );

export const readOnlyNotice = () =>
  notice("info", "This server only serves model files. For this step, start it without any.");

export const busy = (words) =>
  h("div", { class: "job" }, h("span", words), h("progress", { "aria-label": "Progress" }));

/** Gives a function whose every call makes a new signal and aborts the one before. */
export function latestOnly(signal) {
  let latest;
  return () => {
    latest?.abort();
    latest = new AbortController();
    return AbortSignal.any([signal, latest.signal]);
  };
}

/** It also closes when the view is left. */
export function showDialog(title, content, signal) {
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = h(
    "dialog",
    { class: "roomy", "aria-labelledby": "dialog-title", onclose: () => dialog.remove() },
    h(
      "div",
      { class: "stack" },
      h("header", h("h2", { id: "dialog-title" }, title), close),
      content,
    ),
  );
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the user chose `verb`. */
export const confirmation = (title, words, verb, signal) =>
  new Promise((resolve) => {
    const agree = h(
      "button",
      { type: "button", class: "danger", onclick: () => dialog.close("yes") },
      verb,
    );
    const dialog = showDialog(title, [h("p", words), h("div", { class: "row" }, agree)], signal);
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });

/** One of the users' texts, in its own direction. */
export const passage = (text) =>
  h(
    "p",
    { class: "passage", dir: "auto" },
    text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text,
  );

/** Where the outcome of an action appears, and is read out. */
export const liveRegion = () => h("div", { class: "stack", "aria-live": "polite" });

/** Runs `work`, and shows in `region` why it failed, if it does. */
export async function attempt(region, work) {
  try {
    return await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(region, notice("error", plain(error.message)));
  }
}

/** A button that ignores clicks while its work goes on. It stays focusable meanwhile. */
export function action(label, region, work, attributes = {}) {
  const button = h("button", { type: "button", onclick: run, ...attributes }, label);
  async function run() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    fill(region);
    await attempt(region, work);
    button.ariaDisabled = null;
  }
  return button;
}

export const card = (title, ...content) =>
  h("section", { class: "card stack", "aria-label": title }, h("h2", title), content);

export const hint = (...content) => h("p", { class: "quiet" }, content);

export const field = (label, control) => h("label", { class: "field" }, label, control);

export const figure = (value, name, note) =>
  h("div", { class: "figure" }, h("strong", value), h("span", name), note && h("small", note));

/** A bar for a share that is also given in figures. */
export function bar(share) {
  const filled = h("span");
  filled.style.inlineSize = `${100 * share}%`;
  return h("span", { class: "bar", "aria-hidden": "true" }, filled);
}

/** Each column is `{ title, cell(row), numeric?, wide?, minor? }`. A phone leaves the minor out. */
export function table(name, columns, rows) {
  const style = (column) => ({
    class: ["numeric", "wide", "minor"].filter((kind) => column[kind]).join(" "),
  });
  const heading = (column) => h("th", { scope: "col", ...style(column) }, column.title);
  const cells = (row) => columns.map((column) => h("td", style(column), column.cell(row)));
  const body = h("tbody");
  const more = h("button", { type: "button", class: "link", onclick: extend });
  function extend() {
    const next = rows.slice(body.rows.length, body.rows.length + MOST_LISTED);
    body.append(...next.map((row) => h("tr", cells(row))));
    fill(more, `Show more of the other ${number(rows.length - body.rows.length)}`);
    if (body.rows.length === rows.length) more.remove();
  }
  extend();
  return h(
    "div",
    { class: "scroller", role: "group", "aria-label": name, tabindex: 0 },
    h(
      "table",
      { "aria-label": name },
      h("thead", h("tr", columns.map(heading))),
      body,
    ),
    rows.length > MOST_LISTED && more,
  );
}

/** Fills a datalist with the first of the `values` that contain what was typed. */
export function fillDatalist(list, values, typed = "") {
  const wanted = typed.trim().toLowerCase();
  const matches = [...values].filter((value) => String(value).toLowerCase().includes(wanted));
  fill(
    list,
    matches.slice(0, MOST_LISTED).map((value) => h("option", { value })),
  );
}

/** Takes one file, dropped or chosen. */
export function fileDrop(title, note, onFile) {
  const input = h("input", {
    type: "file",
    class: "unseen",
    onchange: () => {
      const [file] = input.files;
      // Otherwise the same file, once mended, could not be chosen again.
      input.value = "";
      if (file) onFile(file);
    },
  });
  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
  };
  const ondrop = (event) => {
    hover(false)(event);
    const [file] = event.dataTransfer.files;
    if (file) onFile(file);
  };
  const zone = h(
    "label",
    { class: "drop", ondragover: hover(true), ondragleave: hover(false), ondrop },
    input,
    h("strong", title),
    h("span", { class: "quiet" }, note),
  );
  return zone;
}
