// What labelling has gained, measured on the texts that were drawn at random.

import { get, path, request } from "../api.js";
import { svg } from "../charts.js";
import { count, h, number, percent } from "../dom.js";
import { figure, hint, warningList } from "../widgets.js";
import { FEWEST_MEASURED, isTelling } from "./versions.js";

const PLOT = { width: 500, height: 250, left: 52, right: 24, top: 12, bottom: 44 };

export async function gain(model, signal) {
  const measured =
    model.versions.find(({ version }) => version === model.version).figures?.rows ?? 0;
  if (measured < FEWEST_MEASURED) {
    return hint(
      "Every fourth text is drawn at random, to measure on. ",
      `The first figure comes once it has learnt ${FEWEST_MEASURED} of those.`,
    );
  }
  const start = await startingPoint(model, signal);
  const points = model.versions
    .filter(({ origin, figures, promoted }) => promoted && origin?.examples && isTelling(figures))
    .map(({ origin, figures }) => ({ texts: origin.examples, ...figures }));
  const [low, high] = model.report.accuracy_interval;
  const all = [start ?? [], points].flat().sort((a, b) => a.texts - b.texts);
  return [
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        h(
          "div",
          { class: "figures" },
          start && figure(percent(start.accuracy, 0), "At the start", "From the names alone"),
          figure(
            percent(model.report.accuracy, 0),
            "Now",
            `Probably ${percent(low, 0)} to ${percent(high, 0)}`,
          ),
        ),
        hint(
          `The last figure is from ${count(measured, "text")} that it had not seen, and earlier dots are from fewer. The band shows how far chance could move each.`,
        ),
      ),
      all.length > 1 && chart(all),
    ),
    warningList(model.warnings.filter((each) => each.includes("stopped paying"))),
  ];
}

/** The version that had only names, measured on the texts that have been drawn since. */
async function startingPoint({ name, versions }, signal) {
  const first = versions.find(({ origin }) => origin?.examples === 0);
  const isRenamed = versions.some(({ origin }) => Object.keys(origin?.label_map ?? {}).length);
  if (!first || isRenamed) return null;
  const query = { role: "representative", limit: 1000 };
  const { examples } = await get(path`models/${name}/examples`, { query, signal });
  const json = { documents: examples.map(({ text, label }) => ({ text, labels: [label].flat() })) };
  const options = { query: { version: first.version }, json, signal };
  const { accuracy, accuracy_interval } = await request(
    "POST",
    path`models/${name}/evaluate`,
    options,
  );
  return { texts: 0, accuracy, accuracy_interval };
}

function chart(points) {
  const { width, height, left, right, top, bottom } = PLOT;
  const lowest = Math.min(...points.map(({ accuracy_interval }) => accuracy_interval[0]));
  const step = [0.05, 0.1, 0.15, 0.2, 0.25].find((size) => 1 - 4 * size <= lowest);
  const unit = 4 * 10 ** Math.floor(Math.log10(points.at(-1).texts / 4));
  const most = unit * Math.ceil(points.at(-1).texts / unit);
  const x = (texts) => left + (texts / most) * (width - left - right);
  const y = (share) => top + ((1 - share) / (4 * step)) * (height - top - bottom);
  const line = (share) => points.map((point) => `${x(point.texts)},${y(share(point))}`);
  const [lows, highs] = [0, 1].map((end) => line((point) => point.accuracy_interval[end]));
  const ticks = [0, 1, 2, 3, 4].flatMap((tick) => {
    const [share, texts] = [1 - tick * step, (tick * most) / 4];
    return [
      svg("line", { class: "rule", x1: x(0), x2: x(most), y1: y(share), y2: y(share) }),
      svg("text", { class: "end", x: left - 8, y: y(share) }, percent(share, 0)),
      svg("text", { class: "middle", x: x(texts), y: height - bottom + 16 }, number(texts)),
    ];
  });
  const dot = ({ texts, accuracy }) =>
    svg(
      "circle",
      { class: "dot", cx: x(texts), cy: y(accuracy), r: 4 },
      svg("title", {}, `${percent(accuracy)} with ${count(texts, "labelled text")}`),
    );
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "Accuracy against texts labelled",
    },
    ...ticks,
    svg("polygon", { class: "band", points: [...lows, ...highs.reverse()].join(" ") }),
    svg("polyline", { class: "line", points: line(({ accuracy }) => accuracy).join(" ") }),
    ...points.map(dot),
    svg("text", { class: "middle title", x: x(most / 2), y: height - 8 }, "Texts labelled"),
  );
}
