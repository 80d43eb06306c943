"""Helping a person to label a pool: which texts to take next, and which topics it has."""
