"""From a model's answers on labelled rows to reports and comparisons."""
