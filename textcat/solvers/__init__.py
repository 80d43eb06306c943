"""Numerical routines that know nothing of text."""
