// Charts of a report, as `Report.to_dict()` and the HTTP routes give it. Each function returns an
// element to append. Styles are in charts.css and labels are only ever text nodes, so the charts
// work under a strict content security policy.

const PLOT = { width: 500, height: 320, left: 54, right: 16, top: 12, bottom: 44 };
const MATRIX = { side: 900, widestCell: 52, narrowestCounted: 20, longestName: 200, title: 24 };
const MOST_LABELS = 80;
const FEW_LABELS = 12;

/** Precision against the share of texts answered, with the report's routes marked. */
export function coverageChart({ curve, routing }) {
  const lowest = Math.min(0.95, ...curve.map((point) => point.precision));
  const step = [0.01, 0.02, 0.05, 0.1, 0.2].find((size) => 1 - 5 * size <= lowest);
  const { chart, x, y } = plot("Texts answered", "Precision", 1 - 5 * step);
  const points = curve.map(({ coverage, precision }) => `${x(coverage)},${y(precision)}`);
  chart.append(svg("polyline", { class: "line", points: points.join(" ") }));
  // A route that is met with every text answered lies below the curve, whose end stands for it.
  const routes = routing.filter(({ coverage }) => coverage > 0 && coverage < curve.at(-1).coverage);
  for (const { coverage, precision, threshold } of [...routes, ...curve.slice(-1)]) {
    const tip =
      `${percent(coverage)} answered with precision ${percent(precision)}, ` +
      `at confidence ${threshold.toFixed(3)}`;
    chart.append(dot(x(coverage), y(precision), 4, tip));
  }
  return chart;
}

/** Accuracy against confidence. A dot's area follows its number of rows. */
export function reliabilityChart({ reliability }) {
  const { chart, x, y } = plot("Confidence", "Accuracy", 0);
  const most = Math.max(...reliability.map((bin) => bin.rows));
  chart.append(svg("line", { class: "ideal", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }));
  for (const { confidence, accuracy, rows } of reliability) {
    const tip = `${count(rows)} at confidence ${percent(confidence)}: ${percent(accuracy)} right`;
    chart.append(dot(x(confidence), y(accuracy), 2.5 + 8 * Math.sqrt(rows / most), tip));
  }
  return chart;
}

/**
 * True labels down, guesses across. Of very many labels, only the most confused are drawn.
 * With `onSelect({ label, guess, rows })`, each filled cell is a button.
 */
export function confusionChart(report, { onSelect } = {}) {
  const cells = Object.entries(report.confusion).flatMap(([label, guesses]) =>
    Object.entries(guesses).map(([guess, rows]) => ({ label, guess, rows })),
  );
  const occurring = new Set(cells.flatMap(({ label, guess }) => [label, guess]));
  const all = Object.keys(report.per_label).filter((label) => occurring.has(label));
  const labels = arranged(all, cells);
  const place = new Map(labels.map((label, index) => [label, index]));
  const { chart, grid, size } = matrix(labels);
  const drawn = cells.filter(({ label, guess }) => place.has(label) && place.has(guess));
  const share = ({ label, rows }) => rows / report.per_label[label].support;
  // A good model's mix-ups are all small shares, so their scale ends at the worst of them.
  const worst = Math.max(0.1, ...drawn.filter(isMixUp).map(share));
  for (const cell of drawn) {
    const strength = share(cell) / (isMixUp(cell) ? worst : 1);
    const node = matrixCell(cell, share(cell), strength, size);
    const [x, y] = [cell.guess, cell.label].map((label) => place.get(label) * size);
    node.setAttribute("transform", `translate(${x} ${y})`);
    if (onSelect) actAsButton(node, () => onSelect(cell));
    grid.append(node);
  }
  const figure = document.createElement("figure");
  figure.className = "confusion";
  figure.append(legend(labels.length, labels.length < all.length), chart);
  return figure;
}

// Plots

function plot(across, up, lowest) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = (share) => left + share * (width - left - right);
  const y = (share) => top + ((1 - share) / (1 - lowest)) * (height - top - bottom);
  const chart = svg("svg", {
    class: "chart",
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": `${up} against ${across.toLowerCase()}`,
  });
  for (const tick of [0, 0.2, 0.4, 0.6, 0.8, 1]) {
    const level = lowest + tick * (1 - lowest);
    chart.append(
      svg("line", { class: "rule", x1: x(0), x2: x(1), y1: y(level), y2: y(level) }),
      svg("text", { class: "end", x: left - 8, y: y(level) }, percent(level, 0)),
      svg("text", { class: "middle", x: x(tick), y: y(lowest) + 16 }, percent(tick, 0)),
    );
  }
  chart.append(axisTitle(across, x(0.5), height - 8), axisTitle(up, 8, y((1 + lowest) / 2), -90));
  return { chart, x, y };
}

function dot(cx, cy, r, tip) {
  return svg("circle", { class: "dot", cx, cy, r }, svg("title", {}, tip));
}

function axisTitle(text, x, y, angle = 0) {
  const transform = `translate(${x} ${y}) rotate(${angle})`;
  return svg("text", { class: "middle title", transform }, text);
}

// The confusion matrix

function isMixUp({ label, guess }) {
  return label !== guess;
}

/** The labels to draw. Those that are confused become neighbours, so that mix-ups form blocks. */
function arranged(labels, cells) {
  if (labels.length <= FEW_LABELS) return labels;
  const mixUps = cells.filter(isMixUp).sort((a, b) => b.rows - a.rows);
  const byTrouble = new Set([...mixUps.flatMap(({ label, guess }) => [label, guess]), ...labels]);
  const kept = [...byTrouble].slice(0, labels.length > MOST_LABELS ? MOST_LABELS / 2 : undefined);
  const chains = new Map(kept.map((label) => [label, [label]]));
  for (const { label, guess } of mixUps) {
    const [left, right] = [chains.get(label), chains.get(guess)];
    if (!left || !right || left === right) continue;
    if (left.indexOf(label) < left.length / 2) left.reverse();
    if (right.indexOf(guess) >= right.length / 2) right.reverse();
    const joined = [...left, ...right];
    for (const member of joined) chains.set(member, joined);
  }
  return [...new Set(chains.values())].flat();
}

/** An empty grid with its labels. Inside `grid`, the first cell's corner is at 0, 0. */
function matrix(labels) {
  const size = Math.min(MATRIX.widestCell, Math.floor(MATRIX.side / labels.length));
  const fontSize = Math.min(13, size - 1);
  const names = labels.map((label) => fitted(label, fontSize));
  const margin = MATRIX.title + 8 + Math.max(0, ...names.map((name) => name.width));
  const side = size * labels.length;
  const grid = svg("g", { transform: `translate(${margin} ${margin})`, "font-size": fontSize });
  labels.forEach((label, index) => {
    const [start, middle] = [index * size, (index + 0.5) * size];
    const name = (where) => svg("text", where, names[index].text, svg("title", {}, label));
    if (index % 2 === 0) {
      grid.append(
        svg("rect", { class: "band", y: start, width: side, height: size }),
        svg("rect", { class: "band", x: start, width: size, height: side }),
      );
    }
    grid.append(
      name({ class: "name end", x: -6, y: middle }),
      name({ class: "name", transform: `translate(${middle} -6) rotate(-90)` }),
    );
  });
  grid.append(svg("rect", { class: "frame", width: side, height: side }));
  const whole = Math.ceil(margin + side + 1);
  const chart = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${whole} ${whole}`, width: whole, role: "group" },
    axisTitle("Guess", margin + side / 2, 8),
    axisTitle("True label", 8, margin + side / 2, -90),
    grid,
  );
  chart.classList.toggle("dense", labels.length > FEW_LABELS);
  chart.setAttribute("aria-label", "Confusion matrix");
  return { chart, grid, size };
}

function matrixCell({ label, guess, rows }, share, strength, size) {
  const isRight = label === guess;
  const outcome = isRight ? "right" : `taken for ${isolated(guess)}`;
  const cell = svg(
    "g",
    { class: `cell ${isRight ? "right" : "wrong"}${strength > 0.7 ? " strong" : ""}` },
    svg("title", {}, `${isolated(label)}: ${count(rows)} (${percent(share)}) ${outcome}`),
    svg("rect", { width: size, height: size, "fill-opacity": 0.15 + 0.85 * strength }),
  );
  if (size >= MATRIX.narrowestCounted) {
    const fontSize = Math.min(13, size / 2, (1.5 * size) / String(rows).length);
    const centred = { class: "middle", x: size / 2, y: size / 2, "font-size": fontSize };
    cell.append(svg("text", centred, rows));
  }
  return cell;
}

function actAsButton(node, act) {
  node.setAttribute("role", "button");
  node.setAttribute("tabindex", 0);
  node.addEventListener("click", act);
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  });
}

function legend(drawn, isPart) {
  const entry = (className, textContent) =>
    Object.assign(document.createElement("span"), { className, textContent });
  const caption = document.createElement("figcaption");
  caption.append(
    entry("key right", "Right"),
    entry("key wrong", "Mixed up"),
    entry("", "A stronger colour is a larger share of the row."),
  );
  if (isPart) caption.append(entry("", `Only the ${drawn} most confused labels are drawn.`));
  return caption;
}

/** A label that fits the margin. Its middle goes, since related labels differ at either end. */
function fitted(label, fontSize) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `${fontSize}px system-ui, sans-serif`;
  const letters = [...label];
  let text = label;
  for (let half = 24; pen.measureText(text).width > MATRIX.longestName && half > 0; half--) {
    if (2 * half >= letters.length) continue;
    text = [...letters.slice(0, half), "…", ...letters.slice(-half)].join("");
  }
  return { text: isolated(text), width: pen.measureText(text).width };
}

// Text and elements

/** Keeps a right-to-left label from reordering what stands around it. */
function isolated(text) {
  return `\u2068${text}\u2069`;
}

function percent(share, digits = 1) {
  return `${Math.abs(100 * share).toFixed(digits)}%`;
}

function count(rows) {
  return `${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"}`;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
