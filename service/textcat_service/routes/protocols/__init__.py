"""Classifying as other products' clients ask for it."""
