// Saving how a model decides, unless the settings would defeat each other.

import { path, request } from "../api.js";
import { percent } from "../dom.js";

/** The new version answers only once its report shows that any precision is still reached. */
export async function saveDecision(name, json) {
  const options = { query: { activate: false }, json };
  const { version, report, options: saved } = await request("PATCH", path`models/${name}`, options);
  const wanted = saved.target_precision;
  if (wanted && !(report.precision >= wanted - 0.005)) {
    await request("DELETE", path`models/${name}/versions/${version}`);
    const both = saved.target_recall ? " and also catch that much" : "";
    throw new Error(
      `Nothing was saved: it cannot be right in ${percent(wanted)} of its answers${both}. Ask for less.`,
    );
  }
  await request("PUT", path`models/${name}/active`, { json: { version } });
}
