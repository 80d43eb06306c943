"""All options of one training, sorted into their groups and completed with defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from textcat.errors import OptionError
from textcat.options.common import (
    TERMS_TO_PROJECT,
    DecisionOptions,
    FeatureOptions,
    TrainingOptions,
)
from textcat.options.group import Group, suggestion, unknown_option
from textcat.options.methods import METHODS, LearnerOptions
from textcat.options.methods.base import CorpusShape

DEFAULT_METHOD = "svm"

COMMON_GROUPS = (FeatureOptions, DecisionOptions, TrainingOptions)

# What users of scikit-learn and fastText will reach for.
_ELSEWHERE = {
    "C": "l2_penalty, which is 1/(2C)",
    "alpha": "l2_penalty",
    "max_features": "max_terms",
    "n_jobs": "threads",
    "n_neighbors": "k",
    "ngram_range": "ngrams",
    "random_state": "seed",
    "sublinear_tf": "tf='log'",
    "wordNgrams": "ngrams",
}


@dataclass(frozen=True)
class Options:
    learner: LearnerOptions
    features: FeatureOptions
    decision: DecisionOptions
    training: TrainingOptions
    given: Mapping[str, Any]
    """What the caller set."""

    @classmethod
    def parse(cls, flat: Mapping[str, Any]) -> "Options":
        method = flat.get("method") or ("label_tree" if "beam" in flat else DEFAULT_METHOD)
        if not isinstance(method, str) or method not in METHODS:
            hint = suggestion(method, METHODS) or f"The methods are {', '.join(METHODS)}."
            raise OptionError(f"There is no method {method!r:.80}. {hint}")
        learner = METHODS[method]
        known = {
            "method",
            *(name for group in (learner, *COMMON_GROUPS) for name in group.model_fields),
        }
        for name in flat:
            if name not in known:
                raise _misplaced(name, method, known)

        def own(group: type[Group]) -> dict[str, Any]:
            return {name: flat[name] for name in group.model_fields if name in flat}

        options = cls(
            learner.parse(own(learner)),
            FeatureOptions.parse(own(FeatureOptions)),
            DecisionOptions.parse(own(DecisionOptions)),
            TrainingOptions.parse(own(TrainingOptions)),
            dict(flat),
        )
        for name in "target_precision", "target_recall":
            if getattr(options.decision, name) and not options.training.calibrate:
                raise OptionError(f"{name} needs held-out rows, so leave calibrate on.")
        features = options.features
        if options.training.distil and (features.encoder is None or features.encoder_weight == 0):
            raise OptionError("distil needs an encoder to learn from. Name one with encoder.")
        return options

    def for_data(self, shape: CorpusShape) -> "Options":
        """Return these options with the defaults for `shape`, and raise if they do not suit it."""
        completed = self.with_defaults(shape)
        completed.learner.check(completed.features, shape)
        return completed

    def with_defaults(self, shape: CorpusShape) -> "Options":
        """Return these options with the method's defaults, which may depend on `shape`."""
        is_open = not (self.given.get("method") or self.features.svd or "multiclass" in self.given)
        if is_open and shape.calls_for_a_tree:
            tree = Options.parse({**self.given, "method": "label_tree"}).with_defaults(shape)
            return replace(tree, given=self.given)
        defaults = self.learner.defaults_for(shape)
        if (defaults | dict(self.given)).get("svd"):
            defaults = _latent_defaults(shape) | defaults
        return replace(Options.parse({**defaults, **self.given}), given=self.given)

    def flat(self) -> dict[str, Any]:
        """Return all options in one dict, as a model stores them.

        `threads` is left out, since it never changes a model.
        """
        flat: dict[str, Any] = {"method": self.learner.method}
        for group in (self.learner, self.features, self.decision, self.training):
            flat |= group.model_dump(exclude={"threads"})
        return flat


def change_options(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a caller set, after `changes`, in which None restores a default.

    Either way of setting the threshold replaces the other, and another method sheds the options
    that it does not take.
    """
    options = dict(given)
    for one, other in permutations(("target_precision", "min_confidence")):
        if changes.get(one) is not None:
            options.pop(other, None)
    if "method" in changes and (method := METHODS.get(str(changes["method"] or DEFAULT_METHOD))):
        of_methods = {name for each in METHODS.values() for name in each.model_fields}
        for name in of_methods - method.model_fields.keys():
            options.pop(name, None)
    return {name: value for name, value in (options | {**changes}).items() if value is not None}


def change_decision(
    stored: Mapping[str, Any], changes: Mapping[str, Any], threads: int | None
) -> tuple[DecisionOptions, int | None]:
    """A stored model's decision options and thread count, after `changes`."""
    names = DecisionOptions.model_fields
    for name in changes:
        if name in stored and name not in names:
            raise OptionError(
                f"Changing {name} takes a new training. Only {', '.join(names)} don't."
            )
    # An unknown name is kept even if it is None, so that it is refused.
    values = dict(changes) | change_options({name: stored.get(name) for name in names}, changes)
    threads = TrainingOptions.parse({"threads": values.pop("threads", threads)}).threads
    return DecisionOptions.parse(values), threads


def _latent_defaults(shape: CorpusShape) -> dict[str, Any]:
    # In long texts, common phrases and subwords would take the places of the telling words.
    words_only = {"ngrams": 1, "subwords": False} if shape.has_many_words else {}
    return {"max_terms": TERMS_TO_PROJECT, **words_only}


def _misplaced(name: str, method: str, known: set[str]) -> OptionError:
    if name in _ELSEWHERE:
        return OptionError(f"There is no option {name!r}. Use {_ELSEWHERE[name]}.")
    takers = [other for other, group in METHODS.items() if name in group.model_fields]
    if not takers:
        elsewhere = (option for group in METHODS.values() for option in group.model_fields)
        return unknown_option(name, known.union(elsewhere))
    own = ", ".join(METHODS[method].model_fields) or "none"
    return OptionError(
        f"The method {method} does not take {name}, which is for {', '.join(takers)}. "
        f"Set method, or use an option of {method} ({own})."
    )
