"""What the operator lets a request ask of the engine."""

from collections.abc import Callable, Mapping, Sized
from typing import Any, TypeVar

from textcat.hosting import Options, available_threads, limit_memory
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings, variable

Result = TypeVar("Result")


def permitted_options(options: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """A request's options, checked, and with the operator's caps filled in."""
    # The one option that names a path or a download. A test finds any other that takes free text.
    if options.get("encoder") not in (None, *settings.encoder_names):
        offered = ", ".join(settings.encoder_names) or "none"
        raise ServiceError(
            422, f"encoder: this server offers {offered}. Its {variable('encoders')} lists them."
        )
    parsed, permitted = Options.parse(options), dict(options)
    # The number of threads never changes a model, so too many are lowered and not refused.
    most = settings.max_threads or available_threads()
    permitted["threads"] = min(parsed.training.threads or most, most)
    if budget := parsed.flat().get("time_budget"):
        if "time_budget" in options and budget > settings.max_time_budget:
            what = f"time_budget is {budget:,.12g} seconds"
            raise ServiceError.over_limit(422, what, settings, "max_time_budget")
        permitted["time_budget"] = min(budget, settings.max_time_budget)
    return permitted


def check_labels(labels: Sized, settings: Settings) -> None:
    if len(labels) > settings.max_model_labels:
        what = f"There are {len(labels):,} labels: merge some, or check the label column"
        raise ServiceError.over_limit(422, what, settings, "max_model_labels")


def within_memory(most: int | None, work: Callable[..., Result], *arguments: Any) -> Result:
    """Run a job's work under `max_job_memory`, which then binds the whole process."""
    if most is not None:
        limit_memory(most, variable("max_job_memory"))
    return work(*arguments)
