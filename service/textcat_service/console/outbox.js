// Labels on their way to the server, in order. Nobody waits for one, and an outage loses none.

import { isPassing, path, pause, request } from "./api.js";
import { draft, keepDraft } from "./drafts.js";

const RETRY_MILLISECONDS = 1000;

/** It fires "change" after each attempt, with any passing error as its detail. */
export const outbox = new EventTarget();

let sending = null;

export const unsent = () => draft("unsent", []);

/** Those that the server would not take, each with its `reason`. They wait for a person. */
export const refused = () => draft("refused", []);

export function settleRefused({ retry }) {
  if (retry) keepDraft("unsent", [...refused(), ...unsent()]);
  keepDraft("refused", []);
  outbox.dispatchEvent(new CustomEvent("change"));
  flush();
}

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
    if (isOver)
      keepDraft(
        "unsent",
        unsent().filter((each) => each !== answer),
      );
    if (error && isOver) keepDraft("refused", [...refused(), { ...answer, reason: error.message }]);
    outbox.dispatchEvent(new CustomEvent("change", { detail: isOver ? null : error }));
    if (!isOver) await pause(RETRY_MILLISECONDS);
  }
  sending = null;
}
