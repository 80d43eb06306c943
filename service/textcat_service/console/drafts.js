// What a person has begun and the server cannot hold yet. It outlives a view, and a reload.

const PREFIX = "textcat-draft ";
// Browsers store only a few megabytes, and what does not fit still lasts until the reload.
const inMemory = new Map();

export function draft(name, fallback) {
  if (!inMemory.has(name)) inMemory.set(name, JSON.parse(sessionStorage.getItem(PREFIX + name)));
  return inMemory.get(name) ?? fallback;
}

export function keepDraft(name, value) {
  inMemory.set(name, value);
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(PREFIX + name);
  }
}

export function forgetDraftsOf(model) {
  const stored = Object.keys(sessionStorage).map((key) => key.replace(PREFIX, ""));
  for (const name of [...inMemory.keys(), ...stored]) {
    if (name.startsWith(`${model} `)) keepDraft(name, null);
  }
}
