"""The database, which holds all mutable state: models, their versions, and jobs."""
