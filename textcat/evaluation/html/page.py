"""One self-contained page about a model's answers on labelled texts."""

import base64
import hashlib
import heapq
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from textcat.data.examples import Examples
from textcat.data.labels import Label
from textcat.evaluation.html.maps import label_maps
from textcat.metrics.figures import precision_recall_curves
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import (
    RARE_PRECISION,
    LabelFigures,
    Report,
    drift_findings,
    ranking_tables,
    repeat_findings,
    small_label_findings,
    small_labels,
)
from textcat.model.decision import Decision
from textcat.model.model import Model, stages_of


@dataclass(frozen=True)
class Mistake:
    row: int
    text: str
    labels: list[Label]
    guesses: list[Label]
    confidence: float | None
    """The probability of the best wrong guess. None if labels were only missed."""


def worst_mistakes(
    examples: Examples, outcomes: Outcomes, guessing_rule: Decision, most: int
) -> list[Mistake]:
    mistakes = _mistakes(examples, outcomes, guessing_rule)
    return heapq.nlargest(most, mistakes, key=lambda mistake: mistake.confidence or 0)


def _mistakes(examples: Examples, outcomes: Outcomes, rule: Decision) -> Iterator[Mistake]:
    ranked, probabilities = outcomes.labels.tolist(), outcomes.probabilities.tolist()
    for at, truth in enumerate(examples.label_numbers()):
        guesses = rule.accept(ranked[at], probabilities[at]) if outcomes.answerable[at] else []
        if set(guesses) != set(truth):
            wrong = (probabilities[at][ranked[at].index(g)] for g in guesses if g not in truth)
            yield Mistake(
                examples.rows[at],
                examples.texts[at],
                [examples.label_set[number] for number in truth],
                [examples.label_set[number] for number in guesses],
                max(wrong, default=None),
            )


_MOST_MISTAKES = 50
_MOST_MIX_UPS = 10
_MOST_LABELS, _MOST_CHARTED_MIX_UPS = 500, 5_000
_MOST_CURVES, _CURVE_POINTS = 100, 100


def render_page(
    model: Model,
    examples: Examples,
    outcomes: Outcomes,
    report: Report,
    model_name: str,
    file_name: str,
) -> str:
    """Return the page's HTML.

    `examples` and `outcomes` are from `evaluate_rows`, and `report` is made from them.
    """
    guessing_rule = stages_of(model).guessing_rule()
    style, script = _asset("charts.css", "page.css"), _asset("charts.js", "page.js")
    return _template().render(
        model=model,
        model_name=model_name,
        file_name=file_name,
        report=report,
        labels=_weakest_first(report),
        most_labels=_MOST_LABELS,
        ranks=next(ranking_tables(report), None),
        rare_precision=RARE_PRECISION,
        charted=_charted(report),
        mix_ups=_commonest_mix_ups(report, _MOST_MIX_UPS),
        maps=list(map(asdict, label_maps(model, examples, outcomes, report))),
        mistakes=worst_mistakes(examples, outcomes, guessing_rule, _MOST_MISTAKES),
        findings=[
            *small_label_findings(report),
            *repeat_findings(report),
            *drift_findings(report),
        ],
        curves=_small_label_curves(examples, outcomes, report),
        warnings=examples.warnings,
        style=style,
        script=script,
        policy=(
            "default-src 'none'; base-uri 'none'; form-action 'none'; "
            f"style-src '{_digest(style)}'; script-src '{_digest(script)}'"
        ),
    )


def _charted(report: Report) -> dict[str, Any]:
    """Return the report as the charts take it, with only the labels that are most mixed up."""
    if len(report.per_label) <= _MOST_LABELS:
        return report.to_dict()
    mix_ups = _commonest_mix_ups(report, _MOST_CHARTED_MIX_UPS)
    kept = list(dict.fromkeys(label for *pair, _ in mix_ups for label in pair))[:_MOST_LABELS]
    per_label = {label: report.per_label[label] for label in kept}
    confusion = {
        label: {guess: rows for guess, rows in guesses.items() if guess in per_label}
        for label, guesses in report.confusion.items()
        if label in per_label
    }
    return replace(report, per_label=per_label, confusion=confusion).to_dict()


def _small_label_curves(
    examples: Examples, outcomes: Outcomes, report: Report
) -> list[dict[str, Any]]:
    """Return the small labels' precision-recall curves, as `precisionRecallChart` takes them."""
    curves = precision_recall_curves(outcomes, examples.targets.count_nonzero(axis=0))
    drawn = []
    for label, figures in list(small_labels(report).items())[:_MOST_CURVES]:
        if figures.average_precision:
            precision, recall = curves[examples.label_set.numbers[str(label)]]
            points = np.unique(recall.searchsorted(np.linspace(1e-9, recall[-1], _CURVE_POINTS)))
            curve = np.column_stack([recall, precision])[points].round(4).tolist()
            drawn.append({"label": label, "curve": curve, **asdict(figures)})
    return drawn


def _weakest_first(report: Report) -> list[tuple[Label, LabelFigures]]:
    """Return the labels with their figures, the lowest F1 first.

    Labels without rows come last, and only if the model gave them.
    """
    in_play = [item for item in report.per_label.items() if item[1].support or item[1].answered]
    return sorted(in_play, key=lambda item: (not item[1].support, item[1].f1, -item[1].support))


def _commonest_mix_ups(report: Report, most: int) -> list[tuple[Label, Label, int]]:
    mix_ups = (
        (label, guess, rows)
        for label, guesses in report.confusion.items()
        for guess, rows in guesses.items()
        if guess != label
    )
    return heapq.nlargest(most, mix_ups, key=lambda mix_up: mix_up[2])


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["number"] = "{:,}".format
    return environment.from_string(_asset("page.html"))


def _asset(*names: str) -> str:
    """The text of some of the page's own files, joined."""
    folder = resources.files(__package__)
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def _digest(inlined: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(inlined.encode()).digest()).decode()}"
