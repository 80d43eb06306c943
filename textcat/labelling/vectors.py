"""How `suggest` and `discover` see a pool's texts: cleaned, and as vectors."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from textcat.errors import OptionError
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.encoder.embedder import Embeddings
from textcat.features.geometry import centred, dense_vectors
from textcat.features.terms.counting import count_terms
from textcat.model.model import Model, stages_of
from textcat.options.common import FeatureOptions
from textcat.runtime.arrays import Array
from textcat.runtime.threads import Progress
from textcat.training.progress import Meter

EncoderName = str | os.PathLike[str] | None


def check_model(model: object) -> None:
    if not isinstance(model, Model | None):
        raise OptionError(f"model is {model!r:.60}. Give a model, as from textcat.load.")


@dataclass(frozen=True)
class PoolVectors:
    cleaned: Sequence[str]
    vectors: Array
    """Centred, and of length 1."""

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        model: Model | None,
        encoder: EncoderName,
        progress: Progress | None,
    ) -> "PoolVectors":
        """Read with the `encoder`, or else with the model's, or else by the texts' own terms."""
        name = FeatureOptions.parse({"encoder": encoder}).encoder
        stages, tick = model and stages_of(model), Meter(progress, "Reading texts", 0, 1).of_fit()
        cleaned = stages.cleaned(texts) if stages else Cleaner.fit("auto", texts).clean_all(texts)
        own = stages.scorer.embedder if stages else None
        vectors = None
        # The model will score these texts, and then finds their embeddings made.
        if own and own.encoder:
            vectors = own.encoder.embed(cleaned, own.prefix, None, tick, pool=cleaned)
        if name:
            prefix = stages.options.get("encoder_prefix") if stages else None
            is_its_own = stages and stages.options.get("encoder") == name
            vectors = Embeddings.of(
                name, prefix if is_its_own else None, cleaned, None, tick, cleaned
            ).vectors
        return cls(cleaned, centred(dense_vectors(count_terms(cleaned, 1, True, None), vectors)))
