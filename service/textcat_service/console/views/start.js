// From a pile of texts and the names of some categories to a first model.

import { get, request } from "../api.js";
import { count, fill, h } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { launchCard } from "../parts/launch.js";
import { sourceCards } from "../parts/source.js";
import { topicList } from "../parts/topics.js";
import { action, busy, card, field, hint, latestOnly, liveRegion } from "../widgets.js";

export async function show({ signal }) {
  const { options } = await get("options", { signal });
  const encoders = options.find(({ name }) => name === "encoder")?.choices ?? [];
  const encoder = h(
    "select",
    encoders.map((name) => h("option", name)),
    h("option", { value: "" }, "None: only the words themselves"),
  );
  const reading = () => ({ ...source.form(), encoder: encoder.value });
  const categories = categoriesCard(reading, signal);
  const toSend = () => {
    const { file, ...settings } = reading();
    const descriptions = new File([JSON.stringify(categories.read())], "categories.json");
    return { file, fields: { ...settings, unlabelled: file, descriptions } };
  };
  const onTrained = (file) => source.forget(file) && keepDraft("categories", null);
  const launch = launchCard(
    { verb: "Start", step: "label", request: toSend, onTrained, signal },
    encoders.length > 0
      ? [
          h("div", { class: "row fields" }, field("Encoder", encoder)),
          hint(
            "An encoder knows what words mean, so it finds texts that use other words than yours.",
          ),
        ]
      : hint(
          "This server has no encoder, so it starts from your very words. With one, the first guesses are far better.",
        ),
  );
  const source = sourceCards({
    labelled: false,
    title: "Drop a file of texts, or choose one",
    note: "A spreadsheet, or a text on each line. A few thousand are plenty.",
    summary: ({ rows }) => ` has ${count(rows, "text")}.`,
    onFile: (file) => {
      launch.onFile(file);
      categories.clearTopics();
    },
    onPreview: (preview) => (launch.form.hidden = categories.element.hidden = !preview),
    signal,
  });
  return [
    h("h1", "Start without labels"),
    hint(
      "Name your categories, and it makes a first guess for every text. You then correct the few that teach it most.",
    ),
    source.element,
    categories.element,
    launch.element,
  ];
}

function categoriesCard(reading, signal) {
  const [region, found, nextSignal] = [
    liveRegion(),
    h("div", { class: "stack" }),
    latestOnly(signal),
  ];
  const tally = h("small", { "aria-live": "polite" });
  const lines = h("textarea", {
    class: "categories",
    rows: 6,
    dir: "auto",
    placeholder: "billing: charges, invoices and payment methods\nlate delivery\nlost password",
    oninput: changed,
  });

  function changed() {
    keepDraft("categories", lines.value);
    const total = Object.keys(described(lines.value)).length;
    fill(tally, `${total} ${total === 1 ? "category" : "categories"}`);
  }

  function adopt(name, description) {
    lines.value = `${lines.value.trimEnd()}\n${name}: ${description}\n`.trimStart();
    changed();
  }

  async function discover() {
    fill(region, busy("Reading the texts, which can take a minute"));
    const { topics } = await request("POST", "discover", { form: reading(), signal: nextSignal() });
    fill(region);
    fill(found, topicList(topics, adopt));
  }

  lines.value = draft("categories", "");
  changed();
  const element = card(
    "Categories",
    field("One on each line. A few words after a colon help.", lines),
    h("div", { class: "row between" }, tally, action("Find topics in the texts", region, discover)),
    region,
    found,
  );
  element.hidden = true;
  return {
    element,
    clearTopics: () => {
      nextSignal();
      fill(region);
      fill(found);
    },
    read() {
      const categories = described(lines.value);
      if (Object.keys(categories).length < 2) throw new Error("Name at least two categories.");
      return categories;
    },
  };
}

function described(text) {
  const categories = new Map();
  for (const line of text.split("\n")) {
    const [, name, words] = line.trim().match(/^(?:[-*•]\s+)?(.*?)\s*(?:(?:[:：]|\t)\s*(.*))?$/s);
    if (!name) continue;
    // A name that differs only in letter case is the same category.
    const first =
      [...categories.keys()].find((each) => each.toLowerCase() === name.toLowerCase()) ?? name;
    categories.set(first, [categories.get(first), words].filter(Boolean).join("; ") || null);
  }
  return Object.fromEntries(categories);
}
