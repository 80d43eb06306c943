"""The fork server imports this once, so that no job's process has to import anything slow."""

import textcat
import textcat_service.cli
import textcat_service.worker  # noqa: F401

for name in textcat.__all__:
    getattr(textcat, name)
