"""Everything that a model consists of, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from textcat.calibration.calibrator import Calibrator
from textcat.corpus import Label
from textcat.decision import UNREACHABLE, Decision
from textcat.errors import OptionError
from textcat.metrics import build_report
from textcat.outcomes import Outcomes
from textcat.report import Report
from textcat.scoring.batches import Scorer
from textcat.scoring.loading import load_scorer
from textcat.storage.part import Part, require, require_known

if TYPE_CHECKING:
    from textcat.options.common import DecisionOptions

_REQUIRED = {"model", "featurizer", "predictor", "calibrator", "default_decision", "decision"}
_UNREACHABLE = "No threshold reaches target_precision"


@dataclass(frozen=True)
class Stages:
    labels: Sequence[Label]
    multi_label: bool
    scorer: Scorer
    """The featurizer and the predictor."""
    calibrator: Calibrator
    default_decision: Decision
    """The rule without any decision options, from which `decision` is made."""
    decision: Decision
    outcomes: Outcomes | None
    options: Mapping[str, Any]
    label_counts: Sequence[int]
    """How many training texts had each label."""
    text_columns: Sequence[str]
    warnings: Sequence[str]
    diagnostics: Mapping[str, Any]

    def deciding(self, options: "DecisionOptions") -> "Stages":
        if options.min_confidence or options.target_precision:
            self.require_probabilities()
        if options.max_labels and not self.multi_label:
            raise OptionError("max_labels is for texts with lists of labels. These have one each.")
        decision = self.default_decision.under(options, self.labels, self.outcomes)
        warnings = [warning for warning in self.warnings if not warning.startswith(_UNREACHABLE)]
        if decision.thresholds[0] == UNREACHABLE:
            warnings.append(
                f"{_UNREACHABLE} {options.target_precision} on held-out rows, so the model always "
                "abstains. Lower it, or train on more texts."
            )
        flat = {**self.options, **options.model_dump()}
        return replace(self, decision=decision, options=flat, warnings=warnings)

    def with_encoder_among(self, names: Sequence[str] | None) -> "Stages":
        """With the encoder open, if there is one. By default it is looked for where it was."""
        scorer = self.scorer
        if scorer.block is None:
            return self
        block, name = scorer.block.found_among(names)
        moved = {"encoder": name} if names else {}
        scorer = replace(scorer, block=block)  # type: ignore[type-var]
        return replace(self, scorer=scorer, options={**self.options, **moved})

    def guessing_rule(self) -> Decision:
        """The rule that never abstains for lack of confidence."""
        return replace(self.default_decision, depth=self.decision.depth)

    def report_on(self, outcomes: Outcomes, labels: Sequence[Label]) -> Report:
        """`labels` are the model's, followed by any others that the rows have."""
        guessing = self.guessing_rule() if self.multi_label else None
        calibrated = self.calibrator.has_probabilities
        return build_report(outcomes, labels, self.decision, guessing, calibrated)

    def require_probabilities(self) -> None:
        if not self.calibrator.has_probabilities:
            raise OptionError(
                "This model has scores but no probabilities, because it was trained with "
                "calibrate=False. Train it with calibrate on, or use decision_function."
            )

    def to_parts(self) -> dict[str, Part]:
        facts = {
            "labels": list(self.labels),
            "multi_label": self.multi_label,
            "options": dict(self.options),
            "label_counts": list(self.label_counts),
            "text_columns": list(self.text_columns),
            "warnings": list(self.warnings),
            "diagnostics": dict(self.diagnostics),
        }
        parts = {
            "model": Part("classifier", facts),
            "featurizer": self.scorer.featurizer.to_part(),
            "predictor": self.scorer.predictor_part(),
            "calibrator": self.calibrator.to_part(),
            "default_decision": self.default_decision.to_part(),
            "decision": self.decision.to_part(),
        }
        optional = {"encoder": self.scorer.block, "outcomes": self.outcomes}
        return parts | {name: stage.to_part() for name, stage in optional.items() if stage}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Part]) -> "Stages":
        require(parts.keys() >= _REQUIRED, "its stages are not those of a model")
        require_known(parts.keys() - _REQUIRED <= {"encoder", "outcomes"}, "a stage")
        require_known(all(part.version == 1 for part in parts.values()), "a version of a stage")
        facts = parts["model"]
        require(facts.kind == "classifier", "it is not a classifier")
        labels, multi_label = facts.names("labels"), facts.setting("multi_label", bool)
        width, counts = len(labels), facts.list_of("label_counts", int)
        require(2 <= len(set(map(str, labels))) == width == len(counts), "its labels are unsound")
        options = facts.setting("options", dict)
        require(isinstance(options.get("method"), str), "it names no method")
        return cls(
            labels,
            multi_label,
            load_scorer(parts, width, multi_label),
            Calibrator.from_part(parts["calibrator"]),
            Decision.from_part(parts["default_decision"], width),
            Decision.from_part(parts["decision"], width),
            Outcomes.from_part(parts["outcomes"], width) if "outcomes" in parts else None,
            options,
            counts,
            facts.list_of("text_columns", str),
            facts.list_of("warnings", str),
            facts.setting("diagnostics", dict),
        )
