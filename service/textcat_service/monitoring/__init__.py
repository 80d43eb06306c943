"""Counts of requests and answers, for Prometheus and for drift."""
