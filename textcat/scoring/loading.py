"""The scorer that a model file describes."""

from collections.abc import Mapping

import numpy as np

from textcat.features.featurizer import Featurizer
from textcat.scoring.batches import Scorer
from textcat.scoring.fused import FusedScorer
from textcat.scoring.separations import Separations
from textcat.scoring.weights import Weights
from textcat.storage.part import Part


def load_scorer(parts: Mapping[str, Part], labels: int, multi_label: bool) -> Scorer:
    featurizer, part, fused = Featurizer.from_part(parts["featurizer"]), parts["predictor"], None
    if part.kind == "linear":
        separations = None if multi_label else Separations.from_part(part, labels)
        weights = Weights.from_part(part, len(featurizer), labels)
        fused = FusedScorer(featurizer, weights, separations)
        if "encoder" not in parts:
            return fused
    # The usual model starts sooner without these, which import SciPy.
    from textcat.features.encoder_block import EncoderBlock
    from textcat.predictors.protocol import load_predictor
    from textcat.scoring.blended import BlendedScorer
    from textcat.scoring.staged import StagedScorer

    block = EncoderBlock.from_part(parts["encoder"]) if "encoder" in parts else None
    if fused and block:
        dense = part.array("dense", np.float32, block.dimensions, labels)
        return BlendedScorer(fused, block, dense)
    predictor = load_predictor(part, len(featurizer) + (block.dimensions if block else 0), labels)
    return StagedScorer(featurizer, predictor, multi_label, block)
