"""Immutable arrays that turn vectors into scores."""
