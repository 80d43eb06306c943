"""Embeddings from a pretrained sentence encoder."""
