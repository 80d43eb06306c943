// A new model's name. Training under one that is taken replaces that model's examples.

import { get } from "../api.js";
import { fill, h, userText } from "../dom.js";
import { recentJobs, unfinished } from "../jobs.js";
import { confirmation, field, liveRegion, notice } from "../widgets.js";

export function modelName(signal) {
  const clash = liveRegion();
  let taken = new Set();

  async function look() {
    const [{ models }, jobs] = await Promise.all([
      get("models", { signal }),
      recentJobs({ kind: "train" }, signal),
    ]);
    const coming = jobs.filter(unfinished).map(({ model }) => model);
    taken = new Set([...models.map(({ name }) => name), ...coming]);
  }

  const warning = "That model exists. This makes its next version, from this file alone.";
  const input = h("input", {
    name: "name",
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
    title: "Up to 64 English letters, digits, dots, dashes and underscores.",
    oninput: () => fill(clash, taken.has(input.value) && notice("warning", warning)),
  });
  return {
    field: field("Name of the model", input),
    clash,
    async suggest(file) {
      const first = (input.value = nameFor(file, taken));
      fill(clash);
      // If this fails, so does the preview, which says why.
      await look().catch(() => {});
      if (input.value === first) input.value = nameFor(file, taken);
    },
    /** Resolves to whether the name is free, or the user means to replace that model. */
    async isSettled() {
      await look();
      if (!taken.has(input.value)) return true;
      const title = ["Replace ", userText(input.value), "?"];
      const loss =
        "A model of this name exists, or is being trained. This file would take the place of what it learns from.";
      return confirmation(title, loss, "Replace it", signal);
    },
  };
}

/** A name that the server accepts, and that no model has. */
function nameFor(file, taken) {
  const plain = file.name.normalize("NFKD").replace(/\..*$|\p{Mark}/gu, "");
  const stem = (plain.match(/[A-Za-z0-9]+/g) ?? ["model"]).join("-").slice(0, 60).toLowerCase();
  let name = stem;
  for (let copy = 2; taken.has(name); copy++) name = `${stem}-${copy}`;
  return name;
}
