// The server's key, which is kept for this tab alone.

import { h } from "./dom.js";

const STORED_AS = "textcat-key";

let asking = null;

export const savedKey = () => sessionStorage.getItem(STORED_AS);

/** Requests that are refused together share one dialog. Only an `optional` one can be closed. */
export function askForKey({ refused = false, optional = false } = {}) {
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
      finish(true);
    };
    const finish = (isSaved) => {
      dialog.remove();
      asking = null;
      resolve(isSaved);
    };
    // Otherwise nothing works without the key, so Escape has nowhere to go.
    const onclose = () => dialog.isConnected && (optional ? finish(false) : dialog.showModal());
    const dialog = h(
      "dialog",
      { "aria-labelledby": "key-title", onclose },
      h(
        "form",
        { class: "stack", onsubmit: save },
        h("h2", { id: "key-title" }, optional ? "Change the key" : "This server needs a key"),
        h("p", { class: "quiet" }, "Whoever runs it can give you one. It is kept for this tab."),
        refused && h("p", { class: "notice error", role: "alert" }, "That key was not accepted."),
        h("label", { class: "field" }, "Key", input),
        h("button", { class: "primary" }, "Continue"),
        optional && h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
