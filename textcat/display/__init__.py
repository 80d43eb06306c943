"""Sentences and tables for people. It knows no result: each describes itself with these."""
