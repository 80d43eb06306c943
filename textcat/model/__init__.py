"""A trained model: its stages, its decision rule and its predictions."""
