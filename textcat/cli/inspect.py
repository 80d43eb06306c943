"""`textcat inspect`"""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.terminal import percent, print_json, print_table, printable

if TYPE_CHECKING:
    from textcat.report import Report


def inspect(
    model_path: arguments.ModelPath,
    terms: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many terms to show for each label.")
    ] = 8,
    as_json: arguments.AsJson = False,
) -> None:
    """Show a model's options, its labels, and each label's strongest terms."""
    from textcat.model import Model, read_stages

    stages = read_stages(model_path)
    model = Model(stages)
    labels: list[dict[str, Any]] = [
        {
            "label": label,
            "rows": rows,
            "terms": [{"text": t, "weight": weight} for t, weight in model.top_terms(label, terms)],
        }
        for label, rows in zip(model.labels, stages.label_counts, strict=True)
    ]
    if as_json:
        print_json(
            {
                "multi_label": model.multi_label,
                "options": model.options,
                "diagnostics": model.diagnostics,
                "labels": labels,
                "report": model.report.to_dict() if model.report else None,
                "warnings": model.warnings,
            }
        )
        return
    kind = "any number" if model.multi_label else "one"
    print(f"{printable(model_path)} has {len(labels):,} labels, and gives a text {kind} of them.")
    print(_headline(model.report, model.multi_label) if model.report else "It has no report.")
    for warning in model.warnings:
        print(f"Warning: {printable(warning)}")
    print()
    _print_values("Option", model.options)
    _print_values("Diagnostic", model.diagnostics)
    _print_labels(labels)


def _headline(report: "Report", multi_label: bool) -> str:
    name, share = ("Micro-F1", report.micro_f1) if multi_label else ("Accuracy", report.accuracy)
    source = report.measured_on.source.replace("_", "-")
    return (
        f"{name} {share:.1%}, macro-F1 {report.macro_f1:.1%}, "
        f"on {report.measured_on.rows:,} {source} rows. "
        f"It answers {report.coverage:.1%}, with precision {percent(report.precision)}."
    )


def _print_values(heading: str, values: Mapping[str, Any]) -> None:
    rows = [
        [name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for name, value in values.items()
    ]
    if rows:
        print_table([heading, "value"], rows, left=2)
        print()


def _print_labels(labels: list[dict[str, Any]]) -> None:
    rows = [
        [entry["label"], f"{entry['rows']:>7,}", ", ".join(t["text"] for t in entry["terms"])]
        for entry in labels
    ]
    print_table(["Label", "   rows", "strongest terms"], rows, left=3)
