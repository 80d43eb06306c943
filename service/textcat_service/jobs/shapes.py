"""A job as clients see it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from textcat_service.problems import Problem

Kind = Literal["train", "score", "audit", "compare"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

UNFINISHED = ("queued", "running")


class JobSummary(BaseModel):
    id: str
    kind: Kind
    status: Status
    model: str | None
    version: int | None = Field(
        description="The version that the job made, or that it scores or audits with."
    )
    stage: str | None = Field(description="What a running job is doing.")
    progress: float = Field(description="The share done, from 0 to 1.")
    interruptions: int = Field(description="How often a kill or a crash made it start again.")
    error: Problem | None
    created_at: datetime
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED


class Job(JobSummary):
    result: dict[str, Any] | None = Field(
        description="train: `report` and `activated`, and after /retrain its `reason`, the "
        "version that it `built_on` and the `comparison` with that. score: the totals, and the "
        "`file` that GET /jobs/{id}/file gives. audit: the findings. compare: `methods` and "
        "`folds`."
    )
    warnings: list[str]


class JobFilter(BaseModel):
    status: Status | None = None
    kind: Kind | None = None
    model: str | None = None
    before: str | None = Field(None, description="The id of the last job of the previous page.")
    limit: int = Field(100, ge=1, le=1000)
