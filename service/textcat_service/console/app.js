// Shows the view that the address names. A view is `show({ model, signal, refresh, reload })`.
// `refresh` builds it anew from the server. `reload` only fetches the model, for it to update itself.

import { get, path } from "./api.js";
import { count, fill, h, userText } from "./dom.js";
import { uploads } from "./jobs.js";
import { askForKey, savedKey } from "./key.js";
import { plain } from "./messages.js";
import { flush, refused, unsent } from "./outbox.js";
import { watchOutbox } from "./parts/unsaved.js";
import * as improve from "./views/improve.js";
import * as jobs from "./views/jobs.js";
import * as judge from "./views/judge.js";
import * as label from "./views/label.js";
import * as models from "./views/models.js";
import * as start from "./views/start.js";
import * as train from "./views/train.js";
import * as tryOut from "./views/try.js";
import * as use from "./views/use.js";
import { notice } from "./widgets.js";

const PAGES = new Map(Object.entries({ jobs, start, train }));
const STEPS = new Map([
  ["label", { title: "Label", view: label, isFor: (model) => model.unlabelled > 0 }],
  ["try", { title: "Try", view: tryOut }],
  ["judge", { title: "Judge", view: judge }],
  ["improve", { title: "Improve", view: improve }],
  ["use", { title: "Use", view: use }],
]);

const main = document.querySelector("main");
const changeKey = document.querySelector("#change-key");
let current = new AbortController();

/** `message` is shown above the view, to confirm the change that made it refresh. */
async function refresh(message) {
  current.abort();
  const { signal } = (current = new AbortController());
  main.ariaBusy = "true";
  const content = await pageOf(location.hash, { signal, refresh }).catch((error) => [
    h("h1", "This page could not be shown"),
    notice("error", plain(error.message)),
    h(
      "div",
      { class: "row" },
      h("button", { type: "button", onclick: () => refresh() }, "Try again"),
      h("a", { href: "#/" }, "Back to the models"),
    ),
  ]);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  changeKey.hidden = !savedKey();
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · textcat`;
  const confirmation = message && notice("success", message);
  if (confirmation) (main.querySelector(".steps") ?? heading).after(confirmation);
  const first = confirmation || main.querySelector("[autofocus]") || heading;
  if (first.tabIndex < 0) first.tabIndex = -1;
  first.focus();
}

async function pageOf(hash, context) {
  const [, section, name, step = "try"] = hash.split("/").map(decodeURIComponent);
  if (PAGES.has(section)) return PAGES.get(section).show(context);
  if (section !== "models" || !name || !STEPS.has(step)) return models.show(context);
  const state = h("p", { class: "quiet" });
  const reload = async () => {
    const model = await get(path`models/${name}`, context);
    fill(state, `Version ${model.version} · ${count(model.labels.length, "label")}`);
    return model;
  };
  const model = await reload();
  const view = await STEPS.get(step).view.show({ ...context, model, reload });
  return [modelHeader(model, state, step), view];
}

function modelHeader(model, state, shown) {
  const steps = [...STEPS].filter(([, { isFor }]) => isFor?.(model) ?? true);
  const link = ([step, { title }]) =>
    h(
      "a",
      { href: path`#/models/${model.name}/${step}`, "aria-current": step === shown && "page" },
      title,
    );
  return [
    h("div", { class: "page-title" }, h("h1", userText(model.name)), state),
    h("nav", { class: "steps", "aria-label": "Steps" }, steps.map(link)),
  ];
}

changeKey.addEventListener("click", () =>
  askForKey({ optional: true }).then((isSaved) => isSaved && refresh()),
);
// A reload would end an upload, and closing the tab would lose the unsent answers.
addEventListener("beforeunload", (event) => {
  const isSending = [...uploads].some(({ status }) => status === "sending");
  if (isSending || unsent().length || refused().length) event.preventDefault();
});
addEventListener("hashchange", () => refresh());
// A file that misses its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
watchOutbox(document.querySelector("#unsaved"));
flush();
refresh();
