"""Choose the columns of the text: by their names and content, and by what they predict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textcat.display.wording import how_to_pass
from textcat.readers import names
from textcat.readers.columns import Column, quoted
from textcat.readers.evidence import ColumnTrials
from textcat.readers.names import Match
from textcat.readers.profile import ValueKind, starts_with_a_moment

if TYPE_CHECKING:
    from textcat.training.probe import Skill

_MOST_TRIED = 20
_REPEATED_HEADING = re.compile(r" \(\d+\)$")


@dataclass(frozen=True)
class Labelling:
    """The label's columns, against which a text's can be tried."""

    evidence: ColumnTrials
    columns: Sequence[Column]

    def skill(self, *texts: Column) -> "Skill":
        return self.evidence.skill(texts, self.columns, once=False)

    def spelling_share(self, text: Column) -> float:
        return self.evidence.spelling_share(text, self.columns)


@dataclass(frozen=True)
class TextChoice:
    columns: list[Column]
    """Empty if none could be the text."""
    is_named: bool
    """Whether their names say that they are the text."""
    later: Sequence[Column] = ()
    """Those that seem to have been written after the label was given."""
    others: Sequence[Column] = ()
    """Those that could also have been the text."""

    def remarks(self) -> list[str]:
        """Return what a user should be told, which is nothing if there was no choice to make."""
        said = []
        if self.later or self.others:
            nor = f", not from {quoted(self.others, 'or')}" if self.others else ""
            said.append(f"Took the text from {quoted(self.columns)}{nor}.")
        if self.later:
            said.append(f"Left out {quoted(self.later)}, as probably written after the label.")
        if all(column.profile.is_handful and column.name != "text" for column in self.columns):
            count = max(len(column.profile.values) for column in self.columns)
            said.append(f"The texts in {quoted(self.columns)} have only {count} distinct values.")
        return [f"{' '.join(said)} To change that, use {how_to_pass('text')}."] if said else []


def choose_texts(columns: Sequence[Column], labelling: Labelling | None = None) -> TextChoice:
    """Return the choice among `columns`. Without a `labelling`, nothing is tried."""
    has_label = labelling is not None or any(names.as_label(each.heading) for each in columns)
    # A column with a handful of values is a category or a question, where there is anything else.
    varied = [column for column in columns if _is_varied(column)]
    pool = [column for column in columns if not (varied and column.profile.is_handful)]
    titles = [column for column in pool if _is_title(column, has_label)]
    bodies = _named_bodies(pool)
    if bodies and names.as_text(bodies[0].name) is Match.EXACT:
        return TextChoice([*(title for title in titles if not title.path), *bodies], True)
    later = _written_later(pool, labelling)
    pool = [column for column in pool if column not in later]
    named = _named_bodies(pool)
    bodies = named or _by_content(pool)
    if not bodies:
        return TextChoice([], False)
    # In nested records, the title is the one beside the body.
    titles = [title for title in titles if title.path[:-1] == bodies[0].path[:-1]]
    chosen = list(dict.fromkeys([*(title for title in titles if title in pool), *bodies]))
    if labelling:
        rivals = [column for column in varied if column in pool and column not in chosen]
        chosen = _after_trials(chosen, rivals[:_MOST_TRIED], labelling, bool(named))
    others = [
        column
        for column in columns
        if column not in (*chosen, *later)
        and (_may_be_named_text(column) or (column in varied and column.profile.is_prose))
    ]
    return TextChoice(chosen, bool(named), later, others)


def _is_varied(column: Column) -> bool:
    profile = column.profile
    is_wordy = profile.kind is ValueKind.WORDS and not profile.repeats and not column.holds_lists
    return is_wordy and (profile.mean_words >= 2 or names.is_name(column.heading))


def _is_title(column: Column, has_label: bool) -> bool:
    if not names.is_title(column.heading) or column.profile.kind is not ValueKind.WORDS:
        return False
    # A `subject` that keeps recurring is a category, unless it is a phrase beside a label.
    return not column.profile.repeats or (has_label and column.profile.mean_words >= 2)


def _named_bodies(columns: Sequence[Column]) -> list[Column]:
    """Return the columns whose names match best, without the empty ones unless all are."""

    def standing(column: Column) -> tuple[bool, Match, int]:
        return not column.path, names.as_text(column.heading), -len(column.path)

    plausible = [column for column in columns if _may_be_named_text(column)]
    best = max(map(standing, plausible), default=None)
    named = [column for column in plausible if standing(column) == best]
    return [column for column in named if column.profile.values] or named[:1]


def _may_be_named_text(column: Column) -> bool:
    match, profile = names.as_text(column.heading), column.profile
    if match in (Match.NONE, Match.EXACT):
        return match is Match.EXACT
    if names.as_label(column.heading.casefold().removesuffix("text")):
        return False  # `label_text` spells out a numeric label.
    return profile.kind is ValueKind.WORDS and (profile.mean_words >= 2 or not profile.repeats)


def _by_content(columns: Sequence[Column]) -> list[Column]:
    wordy = [column for column in columns if column.profile.kind is ValueKind.WORDS]
    wordy = [column for column in wordy if not column.holds_lists] or wordy
    longest = max(wordy, key=_length, default=None)
    return [column for column in wordy if column is longest or column.profile.is_prose]


def _length(column: Column) -> float:
    return column.profile.mean_length * column.profile.filled_share


def _written_later(columns: Sequence[Column], labelling: Labelling | None) -> list[Column]:
    """Return the columns of comments and resolutions, which a new text will not come with.

    In a survey, the comment or the answer is the text. So they count only beside another text.
    """
    wordy = [c for c in columns if c.profile.kind is ValueKind.WORDS and c.profile.mean_words >= 2]
    if len(wordy) < 2:
        return []
    logs = [column for column in wordy if _is_log(column, wordy, labelling)]
    named = [column for column in wordy if names.is_afterthought(column.heading)]
    own = [c for c in wordy if c not in (*logs, *named) and not c.profile.repeats]
    if not (logs or named) or not own:
        return []
    if any(_may_be_named_text(c) and not names.is_title(c.heading) for c in own):
        return [column for column in wordy if column in (*logs, *named)]
    has_title = any(names.is_title(column.heading) for column in own)
    if has_title or (labelling and labelling.skill(*own[:_MOST_TRIED]).is_real):
        # A review has a title and a comment.
        others = [column for column in named if not _may_be_named_text(column)]
        return [column for column in wordy if column in (*logs, *others)]
    return []


def _is_log(column: Column, wordy: Sequence[Column], labelling: Labelling | None) -> bool:
    """Whether the cells themselves show that they tell how the row was handled."""
    is_suspect = names.is_afterthought(column.heading)
    if _may_be_named_text(column) and not is_suspect:
        return False
    stems = [_REPEATED_HEADING.sub("", each.name) for each in wordy]
    if is_suspect and stems.count(_REPEATED_HEADING.sub("", column.name)) > 1:
        return True  # Jira has a column for each comment.
    earlier, values = wordy[: wordy.index(column)], column.profile.values
    if not earlier or not column.profile.is_prose:
        return False
    if 2 * sum(values[value] for value in values if starts_with_a_moment(value)) > values.total():
        return True
    if labelling is None or (share := labelling.spelling_share(column)) < 0.5:
        return False
    return share > 2 * max(map(labelling.spelling_share, earlier[:_MOST_TRIED]))


def _after_trials(
    chosen: list[Column], rivals: list[Column], labelling: Labelling, is_named: bool
) -> list[Column]:
    """Return `chosen` without what predicts nothing, and with a rival that predicts far better."""
    if not is_named and 1 < len(chosen) <= _MOST_TRIED:
        skills = {column: labelling.skill(column) for column in chosen}
        best = max(skills.values())
        chosen = [c for c in chosen if skills[c].is_real or not skills[c].is_far_behind(best)]
    if not (skills := {rival: labelling.skill(rival) for rival in rivals}):
        return chosen
    own, leader = labelling.skill(*chosen), max(skills, key=skills.__getitem__)
    titles = [rival for rival in rivals if skills[rival].is_real and _is_like_title(rival, chosen)]
    if titles and not any(names.is_title(column.heading) for column in chosen):
        return [max(titles, key=skills.__getitem__), *chosen]
    if own.is_far_behind(skills[leader]):
        # What many rows share, such as a question, is about something else than the row.
        kept = [column for column in chosen if not column.profile.repeats]
        return sorted([*kept, leader], key=lambda column: column.index)
    return chosen


def _is_like_title(column: Column, bodies: Sequence[Column]) -> bool:
    """Whether it is shorter than the body, and stands before it or is called a name."""
    if all(body.profile.repeats for body in bodies):
        return False
    is_before = column.index <= min(body.index for body in bodies) and not column.path
    is_shorter = column.profile.mean_length < max(body.profile.mean_length for body in bodies)
    return names.is_name(column.heading) or (is_before and is_shorter)
