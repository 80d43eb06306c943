// A request to /classify, as a command or a program to copy. The key is only ever named.

import { ROOT } from "../api.js";
import { fill, h } from "../dom.js";
import { savedKey } from "../key.js";

const ADDRESS = new URL("classify", ROOT).href;

export function snippets() {
  const blocks = Object.entries({ curl, Python: python }).map(([title, write]) => {
    const code = h("pre", { tabindex: 0, "aria-label": title });
    const button = h(
      "button",
      { type: "button", onclick: () => copy(code, button) },
      `Copy ${title}`,
    );
    return { write, code, element: h("div", { class: "snippet" }, code, button) };
  });
  return {
    element: h(
      "div",
      { class: "stack" },
      blocks.map(({ element }) => element),
    ),
    update: (body) => blocks.forEach(({ code, write }) => fill(code, write(body))),
  };
}

const curl = (body) =>
  [
    `curl ${quoted(ADDRESS)}`,
    savedKey() && '-H "Authorization: Bearer $TEXTCAT_API_KEY"',
    `-H 'Content-Type: application/json'`,
    `-d ${quoted(literal(body))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");

const python = ({ model, text, fields, top_k }) => `import json${savedKey() ? ", os" : ""}
from urllib.request import Request, urlopen

body = {"model": ${literal(model)}, "text": ${literal(text)}, ${fields ? `"fields": ${literal(fields)}, ` : ""}"top_k": ${top_k}, "explain": True}
headers = {"Content-Type": "application/json"}${savedKey() ? PYTHON_KEY : ""}
with urlopen(Request(${literal(ADDRESS)}, json.dumps(body).encode(), headers)) as reply:
    print(json.load(reply)["predictions"][0]["label"])
`;

const PYTHON_KEY = '\nheaders["Authorization"] = "Bearer " + os.environ["TEXTCAT_API_KEY"]';

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** JSON, in which nothing is left that a terminal would obey or that would reorder the line. */
const literal = (value) =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

async function copy(code, button) {
  const title = button.textContent;
  if (title === "Copied") return;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Browsers keep the clipboard's interface from pages that come over plain HTTP.
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = title), 1500);
}
