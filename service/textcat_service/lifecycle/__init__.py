"""A model over time: its stored examples, retraining, promotion, erasure and drift."""
