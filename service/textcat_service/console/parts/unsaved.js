// Answers that the server lacks, shown above every view until that is mended.

import { count, fill, h } from "../dom.js";
import { plain } from "../messages.js";
import { outbox, refused, settleRefused } from "../outbox.js";
import { notice } from "../widgets.js";

export function watchOutbox(region) {
  const choice = (words, retry) =>
    h("button", { type: "button", onclick: () => settleRefused({ retry }) }, words);
  let shown;

  function show(delay) {
    const last = refused().at(-1);
    // Setting the same words again would have them read out again.
    const state = JSON.stringify([refused().length, delay?.message]);
    if (state === shown) return;
    shown = state;
    fill(
      region,
      delay &&
        notice(
          "warning",
          "Your answers wait in this tab, and will be sent by themselves. ",
          delay.status !== 0 && plain(delay.message),
        ),
      last &&
        notice(
          "error",
          h("p", `${count(refused().length, "answer")} could not be saved. ${plain(last.reason)}`),
          h("div", { class: "row" }, choice("Try again", true), choice("Discard", false)),
        ),
    );
  }

  outbox.addEventListener("change", ({ detail }) => show(detail));
  show();
}
