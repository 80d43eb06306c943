"""What the processes of one server have counted.

A request only adds to plain counters. About once a second those are added to the process's
totals, which it publishes as a file, and a scrape sums the files. A dead process's file stays, so
no counter ever falls. prometheus_client's own multi-process mode takes a lock and writes to a
mapped file for each increment, which is more work than classifying.
"""

import json
import logging
import uuid
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from textcat import Prediction
from textcat_service.models.cache import Loaded
from textcat_service.monitoring.drift import TrafficCounts, VersionKey
from textcat_service.monitoring.tally import Histogram, Tally

Series = tuple[str, tuple[tuple[str, str], ...]]
"""A sample's name and its labels."""

OTHER_LABELS = "__other__"

_SECONDS_BOUNDS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0)

_log = logging.getLogger(__name__)


class Metrics:
    """One process's counters.

    Use it from the event loop. `folder` is shared by a server's processes, if it has several.
    """

    def __init__(self, folder: Path | None, max_labels: int) -> None:
        self._file = folder and folder / f"{uuid.uuid4().hex}.json"
        self._max_labels = max_labels
        self._requests: defaultdict[tuple[str, str, int], Histogram]
        self._requests = defaultdict(partial(Histogram, _SECONDS_BOUNDS))
        self._tallies: dict[tuple[str, int], tuple[Loaded, Tally]] = {}
        self._traffic: defaultdict[VersionKey, TrafficCounts] = defaultdict(TrafficCounts)
        self._totals: defaultdict[Series, float] = defaultdict(float)
        self._unpublished = False

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests[method, route, status].add(seconds)

    def count_predictions(self, loaded: Loaded, predictions: Sequence[Prediction]) -> None:
        key = loaded.version.name, loaded.version.version
        if key not in self._tallies:
            self._tallies[key] = loaded, Tally()
        self._tallies[key][1].add(predictions)

    def flush(self) -> None:
        for (method, route, status), seconds in self._requests.items():
            where = {"method": method, "route": route}
            self._add("requests_total", sum(seconds.counts), **where, status=str(status))
            self._add_histogram("request_seconds", seconds, **where)
        for key, (loaded, tally) in self._tallies.items():
            self._traffic[key] += TrafficCounts.of(tally)
            self._add_tally(loaded, tally)
        self._requests.clear()
        self._tallies.clear()
        if self._file and self._unpublished:
            self._publish(self._file)

    def take_traffic(self) -> dict[VersionKey, TrafficCounts]:
        """What each version has answered since this was last called, up to the last flush."""
        taken, self._traffic = self._traffic, defaultdict(TrafficCounts)
        return taken

    def totals(self) -> dict[Series, float]:
        """Return the totals of all processes: this one's as of now, others' as last flushed."""
        self.flush()
        if self._file is None:
            return dict(self._totals)
        totals: defaultdict[Series, float] = defaultdict(float)
        for file in self._file.parent.glob("*.json"):
            for (name, labels), value in json.loads(file.read_bytes()):
                totals[name, tuple(map(tuple, labels))] += value
        return totals

    def _add_tally(self, loaded: Loaded, tally: Tally) -> None:
        model = loaded.version.name
        # Chosen from the model and not from the traffic, so that all processes choose alike.
        named = set(loaded.labels[: self._max_labels])
        self._add("texts_total", tally.texts, model=model)
        for label, count in tally.labels.items():
            shown = str(label) if label in named else OTHER_LABELS
            self._add("predictions_total", count, model=model, label=shown)
        for reason, count in tally.abstentions.items():
            self._add("abstentions_total", count, model=model, reason=reason)
        self._add_histogram("confidence", tally.confidence, model=model)
        self._add_histogram("unknown_words", tally.unknown_words, model=model)

    def _add_histogram(self, name: str, histogram: Histogram, **labels: str) -> None:
        bounds = [*map(str, histogram.bounds), "+Inf"]
        for bound, count in zip(bounds, accumulate(histogram.counts), strict=True):
            self._add(f"{name}_bucket", count, **labels, le=bound)
        self._add(f"{name}_count", sum(histogram.counts), **labels)
        self._add(f"{name}_sum", histogram.sum, **labels)

    def _add(self, name: str, amount: float, **labels: str) -> None:
        self._totals[name, tuple(labels.items())] += amount
        self._unpublished = True

    def _publish(self, file: Path) -> None:
        draft = file.with_suffix(".draft")
        try:
            file.parent.mkdir(mode=0o700, exist_ok=True)  # Systems clear out old temporary folders.
            draft.write_text(json.dumps(list(self._totals.items())), encoding="ascii")
            draft.replace(file)
        except OSError as error:
            _log.warning("Cannot share this process's metrics: %s", error.strerror)
        else:
            self._unpublished = False
