"""One module per method, each a function from features and targets to a predictor."""
