// Building elements. Strings only ever become text nodes, so no text can turn into markup.

/**
 * `h("a", { href, onclick }, "text")`. The attributes may be left out. Children may be nested
 * lists. An attribute or child that is null, undefined or false is skipped.
 */
export function h(tag, ...rest) {
  const element = document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

/** Replaces an element's children. */
export function fill(element, ...children) {
  // One at a time, since a call takes only so many arguments.
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity).filter(isPresent)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** A label or a list of them, in its own direction, which does not reorder the sentence around it. */
export const userText = (text) => h("bdi", [text].flat().join(", "));

export const percent = (share, digits = 1) =>
  isPresent(share) ? `${(100 * share).toFixed(digits)}%` : "–";

/** Rounded down, so that no guess is shown as certain. */
export const sureness = (confidence) => `${Math.min(99, Math.floor(100 * confidence))}% sure`;

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const fileSize = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export const moment = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

const isPresent = (value) => value !== null && value !== undefined && value !== false;
