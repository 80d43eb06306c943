"""Sentences and tables for people. Results import this package to describe themselves."""
