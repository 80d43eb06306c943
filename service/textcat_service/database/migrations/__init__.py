"""Alembic's scripts, which `Database` runs when it opens."""
