"""Copying all that the service keeps: to a backup, or to a shared database and store."""
