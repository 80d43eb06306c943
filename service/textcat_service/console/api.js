// The service's routes. A failure is thrown as a Problem whose message is fit to show.

import { h } from "./dom.js";
import { askForKey, savedKey } from "./key.js";

export const ROOT = new URL("..", import.meta.url);

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Whether the same request may well succeed in a moment. */
export const isPassing = ({ status }) => status === 0 || status === 429 || status >= 502;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** path`models/${name}/examples/${id}` escapes each value. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** `query` and `form` leave out what is null or undefined, and repeat a name for a list. */
export async function request(method, route, options) {
  const reply = await send(method, route, options);
  return reply.status === 204 ? null : reply.json();
}

export const get = (route, options) => request("GET", route, options);

export async function getSample() {
  const reply = await send("GET", "console/sample.csv");
  return new File([await reply.blob()], "sample.csv");
}

/** Saves a reply under the name that the server gives it. A plain link could not carry the key. */
export async function download(route, options) {
  const reply = await send("GET", route, options);
  const disposition = reply.headers.get("content-disposition");
  const encoded = disposition.match(/filename\*=utf-8''([^;]+)/i)?.[1];
  const name = encoded ? decodeURIComponent(encoded) : disposition.match(/filename="(.*?)"/)[1];
  const address = URL.createObjectURL(await reply.blob().catch(unreachable));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

async function send(method, route, { query = {}, json, form, signal } = {}) {
  const address = new URL(route, ROOT);
  appendFields(address.searchParams, query);
  const body = form ? appendFields(new FormData(), form) : JSON.stringify(json);
  for (;;) {
    const key = savedKey();
    const headers = {
      ...(key && { authorization: `Bearer ${key}` }),
      ...(json && { "content-type": "application/json" }),
    };
    const reply = await fetch(address, { method, headers, body, signal }).catch((error) =>
      unreachable(error, form),
    );
    if (reply.ok) return reply;
    if (reply.status !== 401) throw await problemOf(reply);
    if (savedKey() === key) await askForKey({ refused: Boolean(key) });
  }
}

function appendFields(target, fields) {
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) target.append(name, value);
  }
  return target;
}

async function unreachable(error, form = {}) {
  if (error.name === "AbortError") throw error;
  // A browser refuses to send a file that was saved again after it was chosen.
  for (const file of Object.values(form).filter((value) => value instanceof File)) {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Problem(400, "The file has changed since you chose it. Choose it again.");
      });
  }
  throw new Problem(0, "The server did not answer. Check that it is running, and try again.");
}

async function problemOf(reply) {
  // A proxy's error page is not JSON.
  const { detail } = await reply.json().catch(() => ({}));
  return new Problem(reply.status, detail ?? `The server answered ${reply.status}. Try again.`);
}
