"""Choose the columns of the labels: by their names, and where those leave a doubt, by trial."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain

from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.columns import Column, how_to_name, quoted
from textcat.readers.evidence import ColumnTrials
from textcat.readers.label_forms import flag_notation
from textcat.readers.names import Match
from textcat.readers.profile import ValueKind
from textcat.readers.table import Table, cell_text

_TOO_FEW_TO_REPEAT = 20
# A help desk's export has a few yes-or-no fields beside its label. More are the labels.
_MOST_STRAY_FLAGS = 3
_MOST_TRIED = 40


class _Standing(IntEnum):
    """How much speaks for a candidate before any trial."""

    NESTED = 0
    UNNAMED = 1
    MANY_FLAGS = 2
    WEAK_NAME = 3
    NESTED_NAME = 4
    USUAL_NAME = 5
    EXACT_NAME = 6


@dataclass(frozen=True)
class _Candidate:
    columns: tuple[Column, ...]
    standing: _Standing
    are_flags: bool = False

    @property
    def filled_share(self) -> float:
        """The share of the sampled rows with a value. An empty list is one, as is a blank tick."""
        rows = zip(*([*map(c.cell, c.sample)] for c in self.columns), strict=True)
        filled = [any(cell == [] or cell_text(cell).strip() for cell in row) for row in rows]
        return 1.0 if self.are_flags else sum(filled) / max(1, len(filled))

    @property
    def varies(self) -> bool:
        """Whether the rows differ in it, if only in that some are empty."""
        rows = zip(*([*map(c.cell, c.sample)] for c in self.columns), strict=True)
        return len(set(map(str, rows))) > 1

    @property
    def is_mostly_empty(self) -> bool:
        return self.filled_share < 0.5


def is_named_label(column: Column) -> bool:
    """Whether its name keeps a column from being taken for the text."""
    match = names.as_label(column.heading)
    return match >= Match.USUAL or (match is Match.WEAK and _looks_like_label(column))


def choose_labels(
    table: Table,
    columns: Sequence[Column],
    texts: Sequence[Column],
    evidence: ColumnTrials,
    known: Collection[str],
) -> list[Column]:
    """Return the label's columns, or [] if there are none, and note what else could have been.

    A model's `known` labels outweigh any name.
    """
    candidates = _candidates(columns)
    if known and len(candidates) > 1:
        candidates = [c for c in candidates if _holds(c, known, evidence)] or candidates
    # A lone label is for training to refuse, but the same list on every row would score 100%.
    candidates = [c for c in candidates if c.varies or _is_called_label(c)] or [
        c for c in candidates if max(map(len, evidence.labels(*c.columns)), default=0) < 2
    ]
    if not candidates:
        return []
    chosen, reason = _best(table, candidates, texts, evidence)
    others = [candidate for candidate in candidates if candidate is not chosen]
    if chosen.standing is _Standing.EXACT_NAME and not chosen.is_mostly_empty:
        others = [c for c in others if c.standing >= _Standing.MANY_FLAGS]
    others = [c for c in others if c.are_flags or _looks_like_label(c.columns[0])]
    if _is_prediction(chosen):
        reason += " Those seem to be a model's own guesses, which prove and teach nothing."
    if chosen.are_flags or others or reason:
        took = f"Took the labels from {quoted(chosen.columns)}"
        if chosen.are_flags:
            took = f"Took each of {quoted(chosen.columns)} for a label that a row has or lacks"
        took += f", not {_either(others)}" if others else ""
        if chosen.is_mostly_empty:
            reason += f" Only {chosen.filled_share:.0%} of the rows have one."
        table.notes.add(f"{took}.{reason} To change that, use {how_to_pass('label')}.")
    return list(chosen.columns)


def _best(
    table: Table, candidates: list[_Candidate], texts: Sequence[Column], evidence: ColumnTrials
) -> tuple[_Candidate, str]:
    """Return the best candidate, and a sentence to add if a trial had a say. Raise on a toss-up."""
    top = candidates[0].standing
    favourites = [candidate for candidate in candidates if candidate.standing is top]
    favourites = [c for c in favourites if not c.is_mostly_empty] or favourites
    first, is_tie = favourites[0], len(favourites) > 1
    is_settled = top >= _Standing.NESTED_NAME and not first.is_mostly_empty
    if not is_tie and (is_settled or len(candidates) == 1 or _is_called_label(first)):
        return first, ""
    tried = favourites if is_tie else [first, *(c for c in candidates[1:] if not c.is_mostly_empty)]
    skills = {c: evidence.skill(texts, c.columns, once=True) for c in tried[:_MOST_TRIED]}
    leaders = [c for c in skills if not skills[c].is_far_behind(max(skills.values()))]
    learnt = [c for c in leaders if c is not first and skills[c].is_real]
    better = " They are far easier to predict from the texts."
    if is_tie:
        if len(leaders) > 1:
            raise _toss_up(table, leaders)
        return leaders[0], better
    if not learnt:
        return first, ""
    if first.is_mostly_empty:
        if len(learnt) == 1 and not skills[first].is_real:
            return learnt[0], better
        # Tags are optional by nature, but a category is mostly empty while labelling goes on.
        if not skills[first].is_real or names.is_label_list(first.columns[0].heading):
            raise _toss_up(table, [first, *learnt])
    elif first not in leaders and not skills[first].is_real:
        if len(learnt) == 1:
            return learnt[0], better
        return first, f" They can hardly be predicted from the texts, unlike {_either(learnt)}."
    return first, ""


def _is_called_label(candidate: _Candidate) -> bool:
    return names.name_key(candidate.columns[0].name) == "label"


def _candidates(columns: Sequence[Column]) -> list[_Candidate]:
    """Return all that could be the label, the likeliest first."""
    flags = _flag_columns(columns)
    found: dict[object, _Candidate] = {}
    for column in columns:
        match = names.as_label(column.heading)
        if match >= Match.USUAL or (column not in flags and _looks_like_label(column)):
            # Jira repeats the column `Labels` as often as the longest list needs.
            key = names.name_key(column.name) if names.is_label_list(column.name) else column
            alike = found.get(key, _Candidate((), _standing(column, match)))
            found[key] = replace(alike, columns=(*alike.columns, column))
    if flags:
        many = len(flags) > _MOST_STRAY_FLAGS
        standing = _Standing.MANY_FLAGS if many else _Standing.UNNAMED
        found["flags",] = _Candidate(flags, _Standing.NESTED if flags[0].path else standing, True)
    candidates = list(found.values()) or [
        _Candidate((column,), _Standing.UNNAMED) for column in columns if _is_last_resort(column)
    ]
    return sorted(candidates, key=lambda candidate: -candidate.standing)


def _standing(column: Column, match: Match) -> _Standing:
    if column.path:
        return _Standing.NESTED_NAME if match >= Match.USUAL else _Standing.NESTED
    by_match = _Standing.UNNAMED, _Standing.WEAK_NAME, _Standing.USUAL_NAME, _Standing.EXACT_NAME
    return by_match[match]


def _holds(candidate: _Candidate, known: Collection[str], evidence: ColumnTrials) -> bool:
    """Whether most of its labels are `known`, and are not just what a model made of the rows."""
    labels = list(chain.from_iterable(evidence.labels(*candidate.columns)))
    is_known = 2 * sum(label in known for label in labels) > len(labels)
    return is_known and not _is_prediction(candidate)


def _is_prediction(candidate: _Candidate) -> bool:
    return "predicted" in names.words(candidate.columns[0].name)


def _flag_columns(columns: Sequence[Column]) -> tuple[Column, ...]:
    """The largest group of two or more yes-or-no columns that are filled in alike."""
    groups: dict[object, list[Column]] = {}
    for column in columns:
        notation = flag_notation(column.profile.values)
        if notation is not None and not names.is_counter(column.heading):
            groups.setdefault((notation, bool(column.path)), []).append(column)
    largest = max(groups.values(), key=len, default=[])
    return tuple(largest) if len(largest) > 1 else ()


def _has_label_shape(column: Column) -> bool:
    if names.is_bookkeeping(column.heading):
        return False
    profile = column.profile
    is_short = profile.kind in (ValueKind.WORDS, ValueKind.INTEGER) and not profile.is_prose
    return is_short or column.holds_lists


def _looks_like_label(column: Column) -> bool:
    if not _has_label_shape(column):
        return False
    profile = column.profile
    if column.holds_lists:
        return True
    # Class numbers are small; larger integers that repeat are years, serial dates or keys.
    if profile.kind is ValueKind.INTEGER and profile.mean_length > 3:
        return False
    return profile.repeats and len(profile.values) > 1


def _is_last_resort(column: Column) -> bool:
    """A handful of rows need not repeat a label, and a single label is for training to refuse."""
    profile = column.profile
    return (
        _has_label_shape(column)
        and profile.kind is ValueKind.WORDS
        and (profile.repeats or len(column.sample) < _TOO_FEW_TO_REPEAT)
        and not any(map(str.isdigit, "".join(profile.values)))
    )


def _either(candidates: Sequence[_Candidate]) -> str:
    return listing((c.name for each in candidates for c in each.columns), 12, "or")


def _toss_up(table: Table, candidates: Sequence[_Candidate]) -> DataError:
    return DataError(
        f"The label in {table.name} could be {_either(candidates)}. {how_to_name('label')}"
    )
