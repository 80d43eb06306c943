// The last card of a view that makes a model: its name, the button, and each training it starts.

import { path } from "../api.js";
import { fill, h, userText } from "../dom.js";
import { runJob } from "../jobs.js";
import { action, attempt, liveRegion, notice } from "../widgets.js";
import { modelName } from "./model_name.js";

/**
 * `request()` gives the fields of /train, and the `file` that they are from. The model opens at
 * `step` once it is trained, unless another file was chosen meanwhile.
 */
export function launchCard({ verb, step, request, onTrained, signal }, ...content) {
  const [region, trainings, name] = [
    liveRegion(),
    h("div", { class: "contents" }),
    modelName(signal),
  ];
  let chosen;
  let isRunning = false;

  async function launch() {
    if (isRunning || !form.reportValidity()) return;
    const { file, fields } = request();
    if (!(await name.isSettled())) return;
    const whole = { ...Object.fromEntries(new FormData(form)), ...fields };
    const progress = liveRegion();
    const title = h("h2", "Training ", userText(whole.name));
    trainings.querySelector(".failed")?.remove();
    const card = h("section", { class: "card stack" }, title, progress);
    trainings.append(card);
    card.scrollIntoView({ block: "nearest" });
    isRunning = true;
    attempt(progress, () => follow(progress, whole, file)).then((isDone) => {
      card.classList.toggle("failed", !isDone);
      if (chosen === file) isRunning = false;
    });
  }

  async function follow(progress, form, file) {
    const job = await runJob(
      progress,
      "train",
      { kind: "train", model: form.name },
      { form, signal },
    );
    if (!job) return false;
    onTrained(file);
    const href = path`#/models/${job.model}/${step}`;
    if (chosen === file) location.hash = href;
    else fill(progress, notice("success", "It is trained. ", h("a", { href }, "Open it")));
    return true;
  }

  const button = action(verb, region, launch, { class: "primary", type: "submit" });
  const form = h(
    "form",
    {
      class: "card stack",
      hidden: true,
      novalidate: true,
      onsubmit: (event) => event.preventDefault(),
    },
    h("h2", verb),
    h("div", { class: "row fields" }, name.field, button),
    name.clash,
    region,
    content,
  );
  return {
    element: [form, trainings],
    form,
    onFile(file) {
      [chosen, isRunning] = [file, false];
      name.suggest(file);
    },
  };
}
