// Charts of a report, as `Report.to_dict()` and the HTTP routes give it. Each function returns an
// element to append. Styles are in charts.css and labels are only ever text nodes, so the charts
// work under a strict content security policy.

const PLOT = { width: 500, height: 320, left: 62, right: 22, top: 12, bottom: 44 };
const MATRIX = { side: 900, widestCell: 52, narrowestCounted: 20, longestName: 200, title: 24 };
const MAP = { width: 1000, height: 560, margin: 28, lane: 110, font: 13, colours: 10 };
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

/** One label's `curve` of [recall, precision] points, with a dot at its own figures. */
export function precisionRecallChart({ curve, precision, recall }) {
  const { chart, x, y } = plot("Recall", "Precision", 0);
  const points = curve.map(([across, up]) => `${x(across)},${y(up)}`);
  const tip = `Recall ${percent(recall)} with precision ${percent(precision)}`;
  chart.append(svg("polyline", { class: "line", points: points.join(" ") }));
  chart.append(dot(x(recall), y(precision), 4, tip));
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
  const position = ({ label, guess }) => place.get(label) * labels.length + place.get(guess);
  const drawn = cells
    .filter(({ label, guess }) => place.has(label) && place.has(guess))
    .sort((a, b) => position(a) - position(b));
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
  const spots = drawn.map(({ label, guess }) => [place.get(label), place.get(guess)]);
  if (onSelect) stepWithArrows([...grid.querySelectorAll(".cell")], spots);
  const caption = legend(labels.length, labels.length < all.length);
  return html("figure", { className: "confusion" }, caption, chart);
}

/** Texts as dots, from the maps of maps.py. If there are several, the reader picks one. */
export function mapChart(maps) {
  const [caption, stage] = [html("figcaption"), html("div", { className: "stage" })];
  const note = html("span");
  const show = (map) => {
    const { chart, unnamed } = drawnMap(map);
    stage.replaceChildren(chart);
    const notes = [
      map.is_evened && "Crowded stretches are widened.",
      map.dimensions === 1 && "Only left and right matter.",
      `Point at ${unnamed ? "a diamond to name it and" : "a name to"} pick out its texts.`,
    ];
    note.textContent = notes.filter(Boolean).join(" ");
  };
  if (maps.length > 1) {
    const choice = html("select", { ariaLabel: "Which labels to map" });
    choice.append(...maps.map(({ title }) => html("option", { textContent: title })));
    choice.addEventListener("change", () => show(maps[choice.selectedIndex]));
    caption.append(choice);
  }
  caption.append(entry("key", "Guessed right"), entry("key hollow", "Guessed wrong"), note);
  show(maps[0]);
  return html("figure", { className: "map" }, caption, stage);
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
  node.addEventListener("click", act);
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  });
}

/** Hundreds of cells make one stop for the Tab key, and the arrows move among them. */
function stepWithArrows(nodes, spots) {
  /** The nearest cell in the next row that has any. A spot is a row and a column. */
  const across = (from, way) => {
    const [row, column] = spots[from];
    const distance = ([y, x]) => way * (y - row) * MOST_LABELS + Math.abs(x - column);
    const beyond = spots.filter(([y]) => way * (y - row) > 0);
    return spots.indexOf(beyond.sort((a, b) => distance(a) - distance(b))[0]);
  };
  const steps = {
    ArrowLeft: (from) => from - 1,
    ArrowRight: (from) => from + 1,
    ArrowUp: (from) => across(from, -1),
    ArrowDown: (from) => across(from, 1),
  };
  nodes.forEach((node, index) => {
    node.tabIndex = index === 0 ? 0 : -1;
    node.addEventListener("keydown", (event) => {
      const next = nodes[steps[event.key]?.(index)];
      if (!next) return;
      event.preventDefault();
      next.focus();
    });
    node.addEventListener("focus", () => {
      for (const other of nodes) other.tabIndex = other === node ? 0 : -1;
    });
  });
}

function legend(drawn, isPart) {
  const caption = html("figcaption");
  caption.append(
    entry("key right", "Right"),
    entry("key wrong", "Mixed up"),
    entry("", "A stronger colour is a larger share of the row."),
  );
  if (isPart) caption.append(entry("", `Only the ${drawn} most confused labels are drawn.`));
  return caption;
}

// The map

function drawnMap({ title, dimensions, clouds }) {
  const { width, margin } = MAP;
  const lane = Math.min(MAP.lane, MAP.height / clouds.length);
  const height = dimensions === 1 ? clouds.length * lane + 2 * margin : MAP.height;
  const along = (share, length) => margin + (share / 1000) * (length - 2 * margin);
  // On a line, each label has a lane, over which the golden ratio spreads its texts evenly.
  const inLane = (index, nth) => margin + lane * (index + 0.15 + 0.7 * ((0.5 + nth * 0.618) % 1));
  const place = ([x, y], index, nth = 0) => ({
    x: along(x, width),
    y: dimensions === 1 ? inLane(index, nth) : along(1000 - y, height),
  });
  const centres = clouds.map(({ centre }, index) => place(centre, index));
  const names = placedNames(clouds, centres, height);
  const texts = clouds.reduce((sum, { right, wrong }) => sum + right.length + wrong.length, 0);
  const radius = texts > 1500 ? 2.2 : texts > 300 ? 3 : 4;
  const chart = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    svg("rect", { class: "frame", x: 0.5, y: 0.5, width: width - 1, height: height - 1, rx: 8 }),
  );
  chart.classList.toggle("crowded", clouds.length > MAP.colours);
  const layers = clouds.map(({ label, right, wrong }, index) => {
    const colour = `colour-${index % MAP.colours}`;
    const dots = [...right, ...wrong].map((point, nth) => {
      const { x, y } = place(point, index, nth);
      return svg("circle", { class: nth < right.length ? "" : "hollow", cx: x, cy: y, r: radius });
    });
    const cloud = svg("g", { class: `cloud ${colour}` }, ...dots);
    const mark = svg("g", { class: `mark ${colour}` }, ...marked(centres[index], names[index]));
    mark.append(svg("title", {}, label));
    const pick = (isPicked) => {
      for (const node of [chart, cloud, mark]) node.classList.toggle("picked", isPicked);
    };
    mark.addEventListener("pointerenter", () => pick(true));
    mark.addEventListener("pointerleave", () => pick(false));
    return { cloud, mark };
  });
  chart.append(...layers.map(({ cloud }) => cloud), ...layers.map(({ mark }) => mark));
  return { chart, unnamed: names.includes(undefined) };
}

/** A label's centre, and its name if that has a place. */
function marked({ x, y }, name) {
  const r = name ? 6 : 4.5;
  const outline = `M${x} ${y - r} L${x + r} ${y} L${x} ${y + r} L${x - r} ${y} Z`;
  const centre = svg("path", { class: "centre", d: outline });
  if (!name) return [centre];
  const { left, top, width, height, text } = name;
  const [x2, y2] = [clamped(x, left, left + width), clamped(y, top, top + height)];
  return [
    svg("line", { x1: x, y1: y, x2, y2 }),
    svg("rect", { x: left, y: top, width, height, rx: 4 }),
    svg("text", { class: "middle", x: left + width / 2, y: top + height / 2 }, text),
    centre,
  ];
}

/** For each label, the nearest box that covers no centre and no other name, if there is one. */
function placedNames(clouds, centres, mapHeight) {
  const taken = centres.map(({ x, y }) => ({ left: x - 6, top: y - 6, width: 12, height: 12 }));
  const isFree = (box) =>
    box.left === clamped(box.left, 4, MAP.width - box.width - 4) &&
    box.top === clamped(box.top, 4, mapHeight - box.height - 4) &&
    !taken.some((other) => overlap(box, other));
  // Among many labels, a long pointer would cross too much to be followed.
  const gaps = clouds.length > FEW_LABELS ? [9, 20] : [10, 22, 36, 54, 76, 100];
  const angles = [-2, 2, 0, 4, -1, -3, 1, 3].map((eighth) => (eighth * Math.PI) / 4);
  return centres.map(({ x, y }, index) => {
    const { text, width: textWidth } = fitted(clouds[index].label, MAP.font);
    const [width, height] = [textWidth + 10, MAP.font + 6];
    const boxAt = (gap, across, down) => ({
      left: x + gap * across + ((Math.round(across) - 1) * width) / 2,
      top: y + gap * down + ((Math.round(down) - 1) * height) / 2,
      width,
      height,
      text,
    });
    const boxes = gaps.flatMap((gap) => angles.map((a) => boxAt(gap, Math.cos(a), Math.sin(a))));
    const box = boxes.find(isFree);
    if (box) taken.push(box);
    return box;
  });
}

function overlap(a, b) {
  const meets = (start, size) =>
    a[start] < b[start] + b[size] + 2 && b[start] < a[start] + a[size] + 2;
  return meets("left", "width") && meets("top", "height");
}

function clamped(value, lowest, highest) {
  return Math.max(lowest, Math.min(value, highest));
}

// Text and elements

/** A label that fits a margin. Its middle goes, since related labels differ at either end. */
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

function entry(className, textContent) {
  return html("span", { className, textContent });
}

function html(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
