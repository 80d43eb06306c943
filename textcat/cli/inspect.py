"""`textcat inspect`"""

import heapq
import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.terminal import print_json, show
from textcat.display.tables import TextTable

_LABELS_OF_MANY = 100


def inspect(
    model_path: arguments.ModelPath,
    terms: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many terms to show for each label.")
    ] = 8,
    as_json: arguments.AsJson = False,
) -> None:
    """Show a model's options, its labels, and each label's strongest terms."""
    from textcat.data.labels import MANY_LABELS
    from textcat.model.loading import read_stages
    from textcat.model.model import Model
    from textcat.model.summary import label_table, overview

    stages = read_stages(model_path)
    model = Model(stages)
    # Finding one label's terms takes milliseconds.
    most = _LABELS_OF_MANY if len(model.labels) > MANY_LABELS else None
    largest = set(
        heapq.nlargest(
            most or len(model.labels), range(len(model.labels)), key=stages.label_counts.__getitem__
        )
    )
    is_tree = model.options["method"] == "label_tree"
    if as_json:
        labels = [
            {
                "label": label,
                "rows": rows,
                "terms": [{"text": t, "weight": w} for t, w in model.top_terms(label, terms)]
                if at in largest or not is_tree
                else [],
            }
            for at, (label, rows) in enumerate(zip(model.labels, stages.label_counts, strict=True))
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
        *overview(stages, model.report, str(model_path)),
        *_values("Option", model.options),
        *_values("Diagnostic", model.diagnostics),
        label_table(stages, terms, most),
    )


def _values(heading: str, values: Mapping[str, Any]) -> list[TextTable]:
    rows = [
        [name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for name, value in values.items()
    ]
    return [TextTable([heading, "value"], rows, left=2)] if rows else []
