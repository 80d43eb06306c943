// A model's versions and what made each. Any can be made the one that answers.

import { path, request } from "../api.js";
import { count, h, moment, number, percent, userText } from "../dom.js";
import { action, card, confirmation, liveRegion, table } from "../widgets.js";

const DECISIONS = ["target_precision", "min_confidence", "target_recall", "costs", "max_labels"];

export const FEWEST_MEASURED = 20;

/** A share of fewer texts says next to nothing. */
export const isTelling = (figures) => figures?.rows >= FEWEST_MEASURED;

export function versionsCard(context) {
  const region = liveRegion();
  const state = (each) =>
    each.active ? h("span", { class: "badge" }, "Answers now") : activation(each, region, context);
  const accuracy = context.model.multi_label ? "All labels right" : "Accuracy";
  const columns = [
    { title: "Version", cell: ({ version }) => String(version) },
    {
      title: "What made it",
      wide: true,
      cell: ({ origin, created_at }) => [h("div", madeBy(origin)), h("small", moment(created_at))],
    },
    {
      title: accuracy,
      numeric: true,
      minor: true,
      cell: ({ figures }) =>
        isTelling(figures)
          ? [h("div", percent(figures.accuracy)), h("small", `of ${number(figures.rows)}`)]
          : "–",
    },
    {
      title: "Answered",
      numeric: true,
      minor: true,
      cell: ({ figures }) => percent(isTelling(figures) && figures.coverage),
    },
    { title: "", numeric: true, cell: state },
  ];
  return card("Versions", table("Versions", columns, context.model.versions.toReversed()), region);
}

function madeBy(origin) {
  if (!origin) return "An earlier release";
  const { kind, built_on, examples, posted, label_map, options } = origin;
  const opening = {
    upload: examples ? `A file of ${count(examples, "text")}` : "The names of its categories",
    import: "An imported model file",
    retraining: `Version ${built_on}, retrained${posted ? ` with ${count(posted, "more labelled text")}` : ""}`,
    decision: `Version ${built_on}`,
  }[kind];
  const renames = Object.entries(label_map).map(([old, name]) => [
    userText(old),
    name === null ? " dropped" : [" → ", userText(name)],
  ]);
  const changes = [...renames, ...Object.entries(options).flatMap(setting)];
  const more = changes.length > 4 && `, and ${changes.length - 4} more`;
  return [opening, changes.slice(0, 4).map((change) => [", ", change]), more];
}

function setting([name, value]) {
  if (name === "threads") return [];
  if (name === "target_precision" && value) return [`at a precision of ${percent(value)}`];
  if (name === "min_confidence" && !value) return ["answering everything"];
  if (name === "distil" && value) return ["made fast"];
  if (name !== "target_recall") return [[`${name} `, userText(JSON.stringify(value))]];
  const targets = Object.entries(value ?? {});
  if (!targets.length) return ["catch targets removed"];
  return targets.map(([label, share]) => [`catching ${percent(share, 0)} of `, userText(label)]);
}

/** The nearest version, from `number` back through what each was built on, that `isIt`. */
export function ancestor(number, model, isIt) {
  const { origin } = model.versions.find(({ version }) => version === number) ?? {};
  return origin?.built_on && !isIt(origin) ? ancestor(origin.built_on, model, isIt) : number;
}

/** Whether a version calls the labels what the active one does. */
export function hasSameNames(number, model) {
  const namer = (each) => ancestor(each, model, ({ label_map }) => Object.keys(label_map).length);
  return namer(number) === namer(model.version);
}

/** The active version's settings from Judge, if they were saved after `candidate` was begun. */
export function settingsSince(candidate, { version, origin, options }) {
  const builtOn = candidate.origin?.built_on;
  if (candidate.promoted || !builtOn || origin?.kind !== "decision" || version <= builtOn)
    return null;
  const renames = new Map(Object.entries(candidate.origin.label_map));
  const renamed = (value) =>
    value?.constructor === Object
      ? Object.fromEntries(
          Object.entries(value)
            .map(([label, each]) => [renames.has(label) ? renames.get(label) : label, each])
            .filter(([label]) => label !== null)
            .sort(([, a], [, b]) => a - b), // A merge takes the highest.
        )
      : value || null;
  return Object.fromEntries(DECISIONS.map((name) => [name, renamed(options[name])]));
}

export function activation(chosen, region, { model, refresh, signal }, attributes) {
  const [{ version }, json] = [chosen, settingsSince(chosen, model)];
  const behind = model.origin?.examples - chosen.origin?.examples;
  const activate = async () => {
    if (!chosen.promoted && chosen.origin?.kind === "retraining" && behind > 0) {
      const loss = `It has not learnt ${count(behind, "text")} that the present version has. Retraining makes one with all of them.`;
      if (!(await confirmation(`Promote version ${version}?`, loss, "Promote it", signal))) return;
    }
    if (!json) {
      await request("PUT", path`models/${model.name}/active`, { json: { version } });
      return refresh(`Version ${version} now answers.`);
    }
    const made = await request("PATCH", path`models/${model.name}`, { query: { version }, json });
    refresh(
      `Version ${version} now answers, as version ${made.version}, with your saved settings.`,
    );
  };
  const verb = chosen.promoted && version < model.version ? "Roll back to" : "Promote";
  return action(`${verb} version ${version}`, region, activate, attributes);
}
