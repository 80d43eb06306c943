// Where labels are many, people read the best few. These figures say how good those are.

import { percent } from "../dom.js";
import { card, hint, table } from "../widgets.js";

const LABELS_TO_RANK = 200;

export function ranksCard({ labels, report: { at_k = [], rare_at_k = [] } }) {
  if (labels.length <= LABELS_TO_RANK || !at_k.length) return null;
  const share = (title, name) => ({ title, numeric: true, cell: (row) => percent(row[name]) });
  const columns = [
    { title: "Labels", cell: ({ kind }) => kind },
    { title: "Best", numeric: true, cell: ({ k }) => String(k) },
    share("Precision", "precision"),
    share("Recall", "recall"),
    { ...share("nDCG", "ndcg"), minor: true },
  ];
  const rows = [
    ...at_k.map((figures) => ({ kind: "All", ...figures })),
    ...rare_at_k.map((figures) => ({ kind: "Rare", ...figures })),
  ];
  return card(
    "The best few labels",
    hint(
      "A rare label has at most five texts to learn from. Their precision is the share that is right of the rare ones listed. nDCG also rewards a high place.",
    ),
    table("Figures for the best few labels", columns, rows),
  );
}
