"""From texts to scores: a featurizer and a predictor, fused into one kernel where they can be."""
