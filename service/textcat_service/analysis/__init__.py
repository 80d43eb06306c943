"""Work on documents that makes no version: previews, audits, comparisons, evaluating, scoring."""
