"""What users hold: a trained classifier."""

import copy
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from textcat.answerer import Answerer
from textcat.arrays import Array
from textcat.corpus import Label
from textcat.decision import Decision
from textcat.display.blocks import Block, Displayable
from textcat.errors import DataError, ModelFileError, OptionError
from textcat.prediction import Prediction
from textcat.report import Report
from textcat.scoring.batches import in_chunks
from textcat.scoring.fused import FusedScorer
from textcat.stages import Stages
from textcat.storage import model_file
from textcat.storage.atomic import replacing
from textcat.storage.part import MalformedError, UnreadableError
from textcat.texts import as_texts, check_text
from textcat.wording import listing

Result = TypeVar("Result")
Confidence = float | Mapping[Any, float] | None


class Model(Displayable):
    """Made by `train` or `load`. It is immutable, and safe to share between threads."""

    def __init__(self, stages: Stages, threads: int | None = None) -> None:
        """Private: `Stages` may change in any release."""
        self._stages = stages
        self._threads = threads
        self._answerer = Answerer(stages)

    @property
    def labels(self) -> list[Label]:
        """Sorted, and in the order of the columns of `predict_proba` and `decision_function`."""
        return list(self._stages.labels)

    @property
    def multi_label(self) -> bool:
        return self._stages.multi_label

    @property
    def options(self) -> dict[str, Any]:
        """Every option, with the defaults that training chose filled in."""
        return copy.deepcopy(dict(self._stages.options))

    @property
    def warnings(self) -> list[str]:
        """What reading and training had to say about the data."""
        return list(self._stages.warnings)

    @property
    def diagnostics(self) -> dict[str, Any]:
        """What the method found out in fitting, such as whether its solver converged."""
        return copy.deepcopy(dict(self._stages.diagnostics))

    @cached_property
    def report(self) -> Report | None:
        """What to expect on new texts. None with `calibrate=False`, or with too few texts."""
        stages = self._stages
        return stages.report_on(stages.outcomes, stages.labels) if stages.outcomes else None

    def classify(
        self, text: str, *, top_k: int = 3, explain: bool = False, min_confidence: Confidence = None
    ) -> Prediction:
        check_text(text)
        return self._answerer.one(text, _count(top_k, "top_k"), explain, self._rule(min_confidence))

    def classify_many(
        self,
        texts: Iterable[str],
        *,
        top_k: int = 3,
        explain: bool = False,
        min_confidence: Confidence = None,
    ) -> list[Prediction]:
        top_k, rule = _count(top_k, "top_k"), self._rule(min_confidence)
        parts = self._in_chunks(texts, lambda part: self._answerer.many(part, top_k, explain, rule))
        return list(chain.from_iterable(parts))

    def predict(self, texts: Iterable[str]) -> list[Any]:
        """Each text's best label, never abstaining. Multi-label: each text's accepted labels."""
        if self.multi_label:
            return [prediction.labels for prediction in self.classify_many(texts, top_k=1)]
        scorer, labels = self._stages.scorer, self._stages.labels
        parts = self._in_chunks(texts, lambda part: scorer.scores(part)[0].argmax(axis=1).tolist())
        return [labels[best] for part in parts for best in part]

    def predict_proba(self, texts: Iterable[str]) -> Array:
        """texts × labels. Rows sum to 1 unless the model is multi-label."""
        stages = self._stages
        stages.require_probabilities()
        calibrate, score = stages.calibrator.probabilities, stages.scorer.scores
        return np.vstack(list(self._in_chunks(texts, lambda part: calibrate(*score(part)))))

    def decision_function(self, texts: Iterable[str]) -> Array:
        """texts × labels: the method's own scores, such as cosines, votes or margins."""
        score = self._stages.scorer.scores
        return np.vstack(list(self._in_chunks(texts, lambda part: score(part)[0])))

    def top_terms(self, label: Label, n: int = 20) -> list[tuple[str, float]]:
        """The words and phrases that speak most for `label`, each with its weight."""
        names = list(map(str, self._stages.labels))
        if str(label) not in names:
            raise DataError(f"There is no label {label!r}. The labels are {listing(self.labels)}.")
        strengths = self._stages.scorer.term_strengths(names.index(str(label)))
        best = np.argsort(-strengths, kind="stable")[: _count(n, "n")]
        best = best[strengths[best] > 0]
        terms = self._stages.scorer.featurizer.names.take(best).to_list()
        return list(zip(terms, strengths[best].tolist(), strict=True))

    def with_options(self, **options: Any) -> "Model":
        """A model with other decision options or `threads`, without training again."""
        from textcat.options.resolved import change_decision

        decision, threads = change_decision(self._stages.options, options, self._threads)
        return Model(self._stages.deciding(decision), threads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. A file already there stays whole until the new one is."""
        try:
            with replacing(Path(path).expanduser()) as file:
                file.writelines(model_file.encode(self._stages.to_parts()))
        except OSError as error:
            raise ModelFileError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (b"".join(model_file.encode(self._stages.to_parts())), self._threads)

    def _blocks(self) -> Iterator[Block]:
        from textcat.display.model import describe_model

        return describe_model(self, self._stages.label_counts)

    def __repr__(self) -> str:
        stages = self._stages
        terms = len(stages.scorer.featurizer)
        return (
            f"<Model: {stages.options['method']}, {len(stages.labels):,} labels, {terms:,} terms>"
        )

    @property
    def _is_linear(self) -> bool:
        """Whether scores are sums of term weights, so that a short text takes microseconds."""
        return isinstance(self._stages.scorer, FusedScorer)

    def _rule(self, min_confidence: Confidence) -> Decision:
        stages = self._stages
        if min_confidence is None:
            return stages.decision
        from textcat.options.common import DecisionOptions

        threshold = DecisionOptions.parse({"min_confidence": min_confidence}).min_confidence
        if not threshold:
            return stages.guessing_rule()
        stages.require_probabilities()
        return stages.decision.at(threshold, stages.labels)

    def _in_chunks(
        self, texts: Iterable[str], work: Callable[[Sequence[str]], Result]
    ) -> Iterator[Result]:
        stages = self._stages
        return in_chunks(work, stages.scorer, as_texts(texts), len(stages.labels), self._threads)


def stages_of(model: Model) -> Stages:
    """For the engine's own modules. It is no attribute, since those are promised to users."""
    return model._stages


def load(path: str | os.PathLike[str], *, encoder: str | os.PathLike[str] | None = None) -> Model:
    """Open a model file, which holds only arrays and JSON.

    If it was trained with an encoder, that is opened too, and downloaded if need be. `encoder` is
    another folder or hub name at which to find the same one.
    """
    return load_with_encoders(path, None if encoder is None else [os.fspath(encoder)])


def load_with_encoders(path: str | os.PathLike[str], encoders: Sequence[str] | None) -> Model:
    """Like `load`, but with a list of the only places to look for an encoder."""
    stages = read_stages(path)
    with _as_errors_of(str(path)):
        return Model(stages.with_encoder_among(encoders))


def read_stages(path: str | os.PathLike[str]) -> Stages:
    """Enough to describe a model. It opens no encoder."""
    try:
        content = model_file.read_bytes(Path(path).expanduser())
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    with _as_errors_of(str(path)):
        return Stages.from_parts(model_file.decode(content))


def _unpickle(content: bytes, threads: int | None) -> Model:
    with _as_errors_of("The pickled model"):
        stages = Stages.from_parts(model_file.decode(content))
        return Model(stages.with_encoder_among(None), threads)


@contextmanager
def _as_errors_of(name: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise ModelFileError(f"{name} {error}") from None
    except MalformedError as error:
        raise ModelFileError(f"{name} is damaged: {error}. Copy it again, or train anew.") from None


def _count(value: int, name: str) -> int:
    if type(value) is int and 0 < value < 2**31:
        return value
    if not isinstance(value, numbers.Integral) or value < 1:
        raise OptionError(f"{name} cannot be {value!r}: it should be a whole number, 1 or more.")
    return min(int(value), 2**31)
