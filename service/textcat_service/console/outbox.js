// Labels on their way to the server, in order. Nobody waits for one, and an outage loses none.

import { isPassing, path, pause, request } from "./api.js";
import { draft, keepDraft } from "./drafts.js";

const RETRY_MILLISECONDS = 1000;

/** It fires "change", with any `error` and the answer that was `refused` in its detail. */
export const outbox = new EventTarget();

let sending = null;

export const unsent = () => draft("unsent", []);

export function sendAnswer(model, document, role) {
  keepDraft("unsent", [...unsent(), { model, document, role }]);
  flush();
}

/** Resolves once the server has every answer. */
export function flush() {
  if (unsent().length) sending ??= sendAll();
  return sending;
}

async function sendAll() {
  for (let answer; (answer = unsent()[0]);) {
    const json = { documents: [answer.document], role: answer.role, reviewed: true };
    const error = await request("POST", path`models/${answer.model}/examples`, { json }).then(
      () => null,
      (problem) => problem,
    );
    const isOver = !error || !isPassing(error);
    if (isOver) keepDraft("unsent", unsent().slice(1));
    const detail = { error, refused: error && isOver && answer };
    outbox.dispatchEvent(new CustomEvent("change", { detail }));
    if (!isOver) await pause(RETRY_MILLISECONDS);
  }
  sending = null;
}
