"""All that the service may use of the engine, besides its public names. None of it is public.

The imports below are the list. Each name is imported only when it is first used, because the
command line and a job's process need few of them, and all together take over a second.
"""

import ast
from functools import cache
from importlib import import_module, resources
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textcat.batch.layout import texts_in_file
    from textcat.batch.score import score_file
    from textcat.batch.train import train_on
    from textcat.batch.uncertain import UncertainTexts, least_certain
    from textcat.cli.app import app, run
    from textcat.data.arguments import with_other_columns_checked
    from textcat.data.corpus import LONGEST_TEXT, RowId, take
    from textcat.data.descriptions import as_descriptions, relabelled
    from textcat.data.examples import Examples, unused_label_map_warnings
    from textcat.data.fields import Value, check_names, comparable, spelt_out
    from textcat.data.labels import MANY_LABELS, MOST_LABELS, Label, RowLabel, listed
    from textcat.data.precedent import Precedent
    from textcat.data.taxonomy import ancestry, for_branches
    from textcat.data.training_examples import training_examples
    from textcat.display.wording import listing, needs_extra
    from textcat.evaluation.compare import candidate_options
    from textcat.evaluation.confusion_rows import confusion_rows
    from textcat.evaluation.evaluate import evaluate_rows
    from textcat.evaluation.outcomes import is_among_training_texts
    from textcat.evaluation.version_comparison import compare_held_out, compare_on
    from textcat.features.encoder.cache import pool_embeddings
    from textcat.features.pool import picked
    from textcat.labelling.discover import Topic
    from textcat.metrics.gate import VersionComparison
    from textcat.model.loading import load_with_encoders, read_stages
    from textcat.model.model import is_quick
    from textcat.model.prediction import RankedLabel
    from textcat.options.catalogue import Meaning, OptionInfo, catalogue
    from textcat.options.common import BY_LABEL, DecisionOptions, Minimums
    from textcat.options.resolved import Options, change_options
    from textcat.readers.choice import Wanted, reason_for, time_setting
    from textcat.readers.descriptions import read_descriptions
    from textcat.readers.formats import open_table
    from textcat.readers.limits import TooLargeError
    from textcat.readers.pool import PoolRow, open_pool
    from textcat.readers.read import first_rows, read_corpus
    from textcat.readers.source import InputFile
    from textcat.runtime.bundles import in_bundles
    from textcat.runtime.machine_code import abandon_compiling, expect_much_work
    from textcat.runtime.memory import available_memory, limit_memory
    from textcat.runtime.threads import Progress, available_threads
    from textcat.storage.s3_client import cause_of, s3_client
    from textcat.training.request import Request
    from textcat.training.shards.bundles import Bundle, ManyRows, are_many
    from textcat.training.shards.support import obstacle_in
    from textcat.writers.delimited import unescaped
    from textcat.writers.write import Format
else:

    def __getattr__(name: str) -> Any:
        if name not in _homes():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_homes()[name]), name)


def report_file(name: str) -> bytes:
    """A script or style sheet of the HTML report, whose charts the console shows too."""
    return (resources.files("textcat.evaluation.html") / name).read_bytes()


@cache
def _homes() -> dict[str, str]:
    """The module of each name that this file imports."""
    nodes = ast.walk(ast.parse((resources.files("textcat") / "hosting.py").read_bytes()))
    imports = (n for n in nodes if isinstance(n, ast.ImportFrom) and "textcat" in str(n.module))
    return {alias.name: str(node.module) for node in imports for alias in node.names}
