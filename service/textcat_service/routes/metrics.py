"""GET /metrics, in Prometheus's text format."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress

from anyio import move_on_after, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector

from textcat_service.monitoring.metrics import Series
from textcat_service.problems import ServiceError
from textcat_service.service import Service

FAMILIES = {
    "requests": ("counter", "Requests answered."),
    "request_seconds": ("histogram", "Time from a request's head to the end of its reply."),
    "texts": ("counter", "Texts classified."),
    "predictions": ("counter", "Labels given."),
    "abstentions": ("counter", "Texts that were given no label."),
    "confidence": ("histogram", "Confidence in each text's best label."),
    "unknown_words": ("histogram", "The share of each text's words that the model does not know."),
    "jobs": ("gauge", "Jobs in the database."),
}

_CENSUS_SECONDS = 2

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Requests, predictions and jobs, summed over the server's processes."""
    service = Service.of(request)
    samples = service.metrics.totals()
    if service.store:
        # The other figures matter most when the database is down.
        with suppress(ServiceError), move_on_after(_CENSUS_SECONDS):
            census = await to_thread.run_sync(service.store.jobs.census, abandon_on_cancel=True)
            for (kind, status), count in census.items():
                samples["jobs", (("kind", kind), ("status", status))] = count
    text = await asyncio.to_thread(generate_latest, _Samples(samples))
    return Response(text, media_type="text/plain; version=0.0.4")


class _Samples(Collector):
    def __init__(self, samples: Mapping[Series, float]) -> None:
        self._samples = samples

    def collect(self) -> Iterable[Metric]:
        families = {
            name: Metric(f"textcat_{name}", meaning, kind)
            for name, (kind, meaning) in FAMILIES.items()
        }
        for (name, labels), value in self._samples.items():
            family = families.get(name) or families[name.rpartition("_")[0]]
            family.add_sample(f"textcat_{name}", dict(labels), value)
        return families.values()
