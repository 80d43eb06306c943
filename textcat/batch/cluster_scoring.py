"""The workers of a Dask cluster, as `score_parts` uses them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

from textcat.batch.bulk import Failure, Result, attempt
from textcat.batch.cluster import Cluster, LostSchedulerError
from textcat.display.wording import listing
from textcat.errors import OptionError, TextcatError
from textcat.model.model import Model, stages_of
from textcat.runtime.spill import Spilled
from textcat.storage.s3 import Place, S3Path


def alone(model: Model) -> Model:
    """Return the model with one thread, since Dask fills the cores."""
    return Model(stages_of(model), threads=1)


class ScoringOnCluster:
    def __init__(self, cluster: Cluster, model: Model) -> None:
        self._cluster = cluster
        self._model = cluster.submit(Spilled.read, cluster.share(alone(model)))

    def require(self, files: Sequence[Place]) -> None:
        for file in files:
            answers = self._cluster.ask_all(partial(methodcaller("is_file"), file))
            if blind := sorted(worker for worker, sees in answers.items() if sees is not True):
                mend = (
                    "Give them the s3 extra, and the same AWS_* variables."
                    if isinstance(file, S3Path)
                    else "The parts and the output must be in an S3 store, or on a file system "
                    "that all mount at the same path."
                )
                raise OptionError(
                    f"{file} cannot be seen by the Dask workers {listing(blind)}. {mend}"
                )

    def run(
        self, task: Callable[[str, Model], Result], names: Sequence[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        cluster = self._cluster
        try:
            call = partial(attempt, task)
            pending = {cluster.submit(call, name, self._model): name for name in names}
            for future in cluster.as_they_end(list(pending)):
                yield pending.pop(future), self._result(future)
                future.release()
        except LostSchedulerError as error:
            raise TextcatError(
                f"{error} Finished parts are kept: run this again to score the rest."
            ) from None

    def _result(self, future: object) -> Any:
        try:
            return self._cluster.result(future)
        except (LostSchedulerError, OptionError):
            raise
        except TextcatError as error:
            return Failure(str(error))
        except Exception as error:  # such as no memory for the model
            return Failure(f"{type(error).__name__}: {error}")
