// Shows the view that the address names. A view is `show({ model, signal, refresh })`.

import { get, path } from "./api.js";
import { count, fill, h, userText } from "./dom.js";
import { askForKey, savedKey } from "./key.js";
import * as improve from "./views/improve.js";
import * as judge from "./views/judge.js";
import * as models from "./views/models.js";
import * as train from "./views/train.js";
import * as tryOut from "./views/try.js";
import * as use from "./views/use.js";
import { notice } from "./widgets.js";

const STEPS = new Map([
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
    notice("error", error.message),
    h("p", h("a", { href: "#/" }, "Back to the models")),
  ]);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  changeKey.hidden = !savedKey();
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · textcat`;
  const confirmation = message && notice("success", message);
  if (confirmation) (main.querySelector(".steps") ?? heading).after(confirmation);
  const start = confirmation || main.querySelector("[autofocus]") || heading;
  if (start.tabIndex < 0) start.tabIndex = -1;
  start.focus();
}

async function pageOf(hash, context) {
  const [, section, name, step = "try"] = hash.split("/").map(decodeURIComponent);
  if (section === "train") return train.show(context);
  if (section !== "models" || !name || !STEPS.has(step)) return models.show(context);
  const model = await get(path`models/${name}`, context);
  return [modelHeader(model, step), await STEPS.get(step).view.show({ ...context, model })];
}

function modelHeader({ name, version, labels }, shown) {
  const link = ([step, { title }]) =>
    h(
      "a",
      { href: path`#/models/${name}/${step}`, "aria-current": step === shown && "page" },
      title,
    );
  return [
    h(
      "div",
      { class: "page-title" },
      h("h1", userText(name)),
      h("p", { class: "quiet" }, `Version ${version} · ${count(labels.length, "label")}`),
    ),
    h("nav", { class: "steps", "aria-label": "Steps" }, [...STEPS].map(link)),
  ];
}

changeKey.addEventListener("click", () => askForKey().then(() => refresh()));
addEventListener("hashchange", () => refresh());
// A file that misses its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
refresh();
