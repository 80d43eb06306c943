"""Recent traffic beside training. Every process adds its counts to the database, never a text."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, insert, select, tuple_

from textcat_service.database.connection import NOW
from textcat_service.database.schema import traffic, versions
from textcat_service.monitoring.tally import Tally

RECENT_HOURS = 7 * 24

VersionKey = tuple[str, int]


class TrafficCounts(BaseModel):
    texts: int = 0
    abstained: int = 0
    unknown_words: float = 0.0
    """The sum of the texts' shares of unknown words."""
    labels: Counter[str] = Field(default_factory=Counter)

    @classmethod
    def of(cls, tally: Tally) -> Self:
        return cls(
            texts=tally.texts,
            abstained=sum(tally.abstentions.values()),
            unknown_words=tally.unknown_words.sum,
            labels=Counter({str(label): count for label, count in tally.labels.items()}),
        )

    def __add__(self, other: "TrafficCounts") -> "TrafficCounts":
        return TrafficCounts(**{name: value + getattr(other, name) for name, value in self})


class Profile(BaseModel):
    """How a version answered some texts. Shares are 0 to 1."""

    texts: int
    abstained: float
    unknown_words: float = Field(description="The mean share of a text's words that are unknown.")
    labels: dict[str, float] = Field(description="The share of texts that were given each label.")


class Drift(BaseModel):
    training: Profile | None = Field(description="On the report's rows; null without a report.")
    recent: Profile | None = Field(description="In the last seven days; null without traffic.")


def record(connection: Connection, counts: Mapping[VersionKey, TrafficCounts]) -> None:
    hour = _hour(connection)
    for (name, version), new in counts.items():
        key = {"name": name, "version": version, "hour": hour}
        earlier = connection.scalar(delete(traffic).filter_by(**key).returning(traffic.c.counts))
        total = new + TrafficCounts.model_validate(earlier or {})
        connection.execute(insert(traffic).values(**key, counts=total.model_dump()))


def measure(connection: Connection, key: VersionKey, report: dict[str, Any] | None) -> Drift:
    name, version = key
    hours = select(traffic.c.counts).filter_by(name=name, version=version)
    hours = hours.where(traffic.c.hour > _hour(connection) - RECENT_HOURS)
    recent = sum(map(TrafficCounts.model_validate, connection.scalars(hours)), TrafficCounts())
    return Drift(
        training=_in_training(report) if report else None,
        recent=_in_traffic(recent) if recent.texts else None,
    )


def prune(connection: Connection) -> None:
    stored = select(versions.c.name, versions.c.version)
    orphaned = tuple_(traffic.c.name, traffic.c.version).not_in(stored)
    old = traffic.c.hour <= _hour(connection) - RECENT_HOURS
    connection.execute(delete(traffic).where(old | orphaned))


def _in_training(report: dict[str, Any]) -> Profile:
    # Answers and not true labels, since abstention thins out some labels more than others.
    rows = report["measured_on"]["rows"]
    return Profile(
        texts=rows,
        abstained=1 - report["coverage"],
        unknown_words=report["unknown_words"],
        labels={label: each["answered"] / rows for label, each in report["per_label"].items()},
    )


def _in_traffic(counts: TrafficCounts) -> Profile:
    return Profile(
        texts=counts.texts,
        abstained=counts.abstained / counts.texts,
        unknown_words=counts.unknown_words / counts.texts,
        labels={label: count / counts.texts for label, count in sorted(counts.labels.items())},
    )


def _hour(connection: Connection) -> int:
    return int(connection.execute(select(NOW)).scalar_one() // 3600)
