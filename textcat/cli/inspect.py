"""`textcat inspect`"""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.terminal import print_json, show
from textcat.display.tables import TextTable


def inspect(
    model_path: arguments.ModelPath,
    terms: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many terms to show for each label.")
    ] = 8,
    as_json: arguments.AsJson = False,
) -> None:
    """Show a model's options, its labels, and each label's strongest terms."""
    from textcat.model.model import Model, label_table, overview, read_stages

    stages = read_stages(model_path)
    model = Model(stages)
    if as_json:
        labels = [
            {
                "label": label,
                "rows": rows,
                "terms": [{"text": t, "weight": w} for t, w in model.top_terms(label, terms)],
            }
            for label, rows in zip(model.labels, stages.label_counts, strict=True)
        ]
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
    show(
        *overview(model, str(model_path)),
        *_values("Option", model.options),
        *_values("Diagnostic", model.diagnostics),
        label_table(model, terms),
    )


def _values(heading: str, values: Mapping[str, Any]) -> list[TextTable]:
    rows = [
        [name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for name, value in values.items()
    ]
    return [TextTable([heading, "value"], rows, left=2)] if rows else []
