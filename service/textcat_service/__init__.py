"""The HTTP service: trains, stores and serves textcat models."""
