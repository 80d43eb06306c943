"""From texts to sparse TF-IDF vectors."""
