"""From characters to weighted words, phrases and subwords."""
