"""Training on rows that are never all in memory. `train.py` has the steps in order."""
