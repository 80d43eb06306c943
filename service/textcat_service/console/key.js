// The server's key, which is kept for this tab alone.

import { h } from "./dom.js";

const STORED_AS = "textcat-key";

let asking = null;

export const savedKey = () => sessionStorage.getItem(STORED_AS);

/** Requests that are refused together share one dialog. */
export function askForKey({ refused = false } = {}) {
  asking ??= new Promise((resolve) => {
    const input = h("input", {
      type: "password",
      required: true,
      autocomplete: "current-password",
      pattern: "[ -~]+",
      title: "A key has only English letters, digits and signs.",
    });
    const save = (event) => {
      event.preventDefault();
      sessionStorage.setItem(STORED_AS, input.value.trim());
      dialog.remove();
      asking = null;
      resolve();
    };
    const dialog = h(
      "dialog",
      // Nothing works without the key, so Escape has nowhere to go.
      { "aria-labelledby": "key-title", onclose: () => dialog.isConnected && dialog.showModal() },
      h(
        "form",
        { class: "stack", onsubmit: save },
        h("h2", { id: "key-title" }, "This server needs a key"),
        h("p", { class: "quiet" }, "Whoever runs it can give you one. It is kept for this tab."),
        refused && h("p", { class: "notice error", role: "alert" }, "That key was not accepted."),
        h("label", { class: "field" }, "Key", input),
        h("button", { class: "primary" }, "Continue"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
