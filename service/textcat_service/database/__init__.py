"""The only mutable truth: models, their versions, and jobs."""
