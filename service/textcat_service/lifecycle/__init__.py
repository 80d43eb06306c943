"""A model over time: corrections, retraining, promotion and erasure."""
