// A model's versions, any of which can be made the one that answers.

import { path, request } from "../api.js";
import { h, moment } from "../dom.js";
import { action, card, liveRegion, table } from "../widgets.js";

export function versionsCard(context) {
  const region = liveRegion();
  const state = ({ version, active }) =>
    active ? h("span", { class: "badge" }, "Answers now") : activation(version, region, context);
  const columns = [
    { title: "Version", cell: ({ version }) => String(version) },
    { title: "Made", cell: ({ created_at }) => moment(created_at) },
    { title: "", numeric: true, cell: state },
  ];
  return card("Versions", table("Versions", columns, context.model.versions.toReversed()), region);
}

export function activation(version, region, { model, refresh }, attributes) {
  const activate = async () => {
    await request("PUT", path`models/${model.name}/active`, { json: { version } });
    refresh(`Version ${version} now answers.`);
  };
  const verb = version < model.version ? "Roll back to" : "Promote";
  return action(`${verb} version ${version}`, region, activate, attributes);
}
