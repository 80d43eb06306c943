"""What a caller asks of a training, besides the labelled rows."""

import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from textcat.data.arguments import CorpusOrPair, corpus_argument
from textcat.data.corpus import Corpus
from textcat.data.descriptions import Descriptions, as_descriptions
from textcat.data.examples import LabelMap
from textcat.data.labels import LabelSet
from textcat.errors import OptionError, TextcatWarning
from textcat.features.pool import Texts
from textcat.options.common import BY_LABEL
from textcat.options.resolved import Options
from textcat.runtime.threads import Progress


@dataclass(frozen=True)
class Request:
    """The fields are the arguments of `textcat.train`."""

    options: Options
    label_map: LabelMap | None
    validation: Corpus | None
    corrections: Corpus | None
    descriptions: Descriptions
    unlabelled: Texts | None
    progress: Progress | None
    started: float = field(default_factory=time.monotonic)
    _warned: set[str] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        options: Mapping[str, Any],
        label_map: LabelMap | None = None,
        validation: CorpusOrPair | None = None,
        corrections: CorpusOrPair | None = None,
        descriptions: Mapping[Any, str | None] | Iterable[Any] | None = None,
        unlabelled: Texts | None = None,
        progress: Progress | None = None,
    ) -> "Request":
        return cls(
            Options.parse(options),
            label_map,
            None if validation is None else corpus_argument(validation, "validation"),
            None if corrections is None else corpus_argument(corrections, "corrections"),
            {} if descriptions is None else as_descriptions(descriptions),
            unlabelled,
            progress,
        )

    def __post_init__(self) -> None:
        if self.validation is not None and not self.options.training.calibrate:
            raise OptionError("validation is used to calibrate, so leave calibrate on.")
        if self.options.training.distil and self.unlabelled is None:
            raise OptionError(
                "distil needs texts for the encoder to teach on. Give unlabelled too."
            )

    @property
    def has_pool(self) -> bool:
        """Whether there is more to learn from than labelled rows."""
        return bool(self.descriptions) or self.unlabelled is not None

    def check_label_options(self, labels: LabelSet) -> None:
        """Raise before any fit if an option names a label that the rows lack."""
        for name, value in self.options.flat().items():
            if name in BY_LABEL and isinstance(value, dict):
                labels.numbered(value, name)

    def warn(self, messages: Iterable[str], stacklevel: int = 5) -> None:
        """Give the caller of `textcat.train` those warnings that it has not had yet."""
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, TextcatWarning, stacklevel=stacklevel)
