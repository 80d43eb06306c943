"""Find where the table starts in a grid of cells, and whether its first row names the columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from operator import itemgetter

from textcat.readers import names
from textcat.readers.names import Match
from textcat.readers.profile import ColumnProfile, ValueKind, kind_of, word_count
from textcat.readers.table import Notes, Row, Table, cell_text
from textcat.runtime.bundles import in_bundles

NumberedCells = tuple[int, list[str]]
_Grid = Sequence[list[str]]

_ROWS_JUDGED = 1000
_LONGEST_PREAMBLE = 30
_LONGEST_NAME = 200
_MOST_SUBHEADERS, _FEWEST_ROWS = 2, 5
_FIGURES = (ValueKind.INTEGER, ValueKind.MEASURE, ValueKind.DATE)


def find_header(
    grid: Iterable[NumberedCells], notes: Notes, expected: Collection[str] = ()
) -> tuple[list[str], Iterator[Row]]:
    """The column names and the rows below them. Unnamed columns are `column 1` and so on."""
    unread = iter(grid)
    head = list(islice((row for row in unread if any(map(str.strip, row[1]))), _ROWS_JUDGED))
    if not head:
        return [], iter(())
    sample = [cells for _, cells in head]
    start, has_header = _table_start(sample, {*map(names.name_key, expected)})
    for number, _ in head[:start]:
        notes.count("Skipped {rows} above the table", number)
    header = sample[start] if has_header else []
    start += has_header
    columns = _column_names(header, sample[start:])
    bundles = in_bundles(chain(head[start:], unread))
    return columns, chain.from_iterable(
        _rows(each, header, len(columns), notes) for each in bundles
    )


def without_subheaders(table: Table, rows: list[Row]) -> tuple[Table, list[Row]]:
    """Drop the rows under the header that say more about the columns, as survey tools write them.

    An unnamed column takes its name from them.
    """
    below = rows[_MOST_SUBHEADERS:_ROWS_JUDGED]
    if len(below) < _FEWEST_ROWS:
        return table, rows
    found = [at for at in range(_MOST_SUBHEADERS) if _is_subheader(rows[at], below, table.columns)]
    if not found:
        return table, rows
    for row in rows[: found[-1] + 1]:
        table.notes.count("Skipped {rows} continuing the header", row.number)
    pairs = zip(table.columns, map(cell_text, rows[0].cells), strict=True)
    columns = distinct_names(more if names.is_placeholder(name) else name for name, more in pairs)
    return replace(table, columns=columns), rows[found[-1] + 1 :]


def distinct_names(header: Iterable[str]) -> list[str]:
    """Column names with the blank ones filled in, and a number after each repeat."""
    repeats: Counter[str] = Counter()
    columns: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = stem = cell.strip() or f"column {number}"
        while name in columns:
            repeats[stem] += 1
            name = f"{stem} ({repeats[stem] + 1})"
        columns[name] = None
    return list(columns)


def _is_subheader(row: Row, below: Sequence[Row], columns: Sequence[str]) -> bool:
    """Whether it has no value that another row has, and no date or number where they all do."""
    cells = [cell_text(cell).strip() for cell in row.cells]
    if all(cell.startswith('{"') for cell in cells):
        return not cell_text(below[0].cells[0]).startswith("{")
    signs = 0
    for index, (name, cell) in enumerate(zip(columns, cells, strict=True)):
        others = [other.cells[index] for other in below]
        if cell and any(cell_text(other).strip() == cell for other in others):
            return False
        kind = kind_of(others[0])
        if kind in _FIGURES and kind_of(cell) in _FIGURES:
            return False
        is_odd = kind in _FIGURES and all(kind_of(other) in _FIGURES for other in others)
        # One missing figure proves little, but a word in place of a date does.
        signs += is_odd * (2 if cell and kind is ValueKind.DATE else 1)
        signs += 2 * (names.name_key(cell) == names.name_key(name))
    return signs >= 2


def _table_start(sample: _Grid, expected: set[str]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    for index, cells in enumerate(sample[:_LONGEST_PREAMBLE]):
        if _names_both_roles(cells, expected):
            return index, True
    usual_width = _usual_width(map(_filled_count, sample))
    start = 0
    for index, cells in enumerate(sample[:_LONGEST_PREAMBLE]):
        if not _is_title(cells, usual_width):
            start = index
            break
    if _is_header(sample[start], sample[start + 1 :], expected):
        return start, True
    # A lone name over rows that are wider: one column of texts with unquoted delimiters.
    if start and len(sample[0]) == 1 and names.as_text(sample[0][0]) is Match.EXACT:
        return 0, True
    return start, False


def _names_both_roles(cells: list[str], expected: set[str]) -> bool:
    """Whether the row names a text and a label column, as no title or data row would."""
    short = [cell for cell in cells if len(cell) <= _LONGEST_NAME]
    asked = {cell for cell in short if names.name_key(cell) in expected and not cell.isdigit()}
    texts = {cell for cell in short if names.as_text(cell) >= Match.USUAL} | asked
    labels = {cell for cell in short if names.as_label(cell) >= Match.USUAL} | asked
    return bool(texts and labels) and len(texts | labels) > 1


def _is_title(cells: list[str], usual_width: int) -> bool:
    count = _filled_count(cells)
    if count >= usual_width:
        return cells[0].rstrip().endswith(":") and word_count(cells[0]) <= 2
    return count == 1 or 2 * count < usual_width or cells[0].startswith("#")


def _is_header(cells: list[str], below: _Grid, expected: set[str]) -> bool:
    if cells == [str(index) for index in range(len(cells))] and len(cells) > 1:
        return True  # pandas numbers the columns that have no names.
    if any(len(cell) > _LONGEST_NAME for cell in cells):
        return False
    below = [row for row in below if row != cells]
    columns = [
        (cell.strip(), ColumnProfile.of(row[index] for row in below if index < len(row)))
        for index, cell in enumerate(cells)
        if cell.strip()
    ]
    top, longest = max(columns, key=lambda column: column[1].mean_length)
    novel = [(cell, profile) for cell, profile in columns if cell not in profile.values]
    if names.as_text(top) >= Match.USUAL or any(_is_known(cell, expected) for cell, _ in novel):
        return True
    if len(novel) < len(columns) or any(
        kind_of(cell) is not ValueKind.WORDS for cell, _ in columns
    ):
        return False
    if any(_rules_out_new_words(profile) for _, profile in columns):
        return True
    if word_count(top) <= 3 and any(names.as_label(cell) for cell, _ in columns):
        return True
    return len(columns) > 1 and word_count(top) <= 2 and 2 * len(top) < longest.mean_length


def _is_known(cell: str, expected: set[str]) -> bool:
    if names.name_key(cell) in expected and not cell.isdigit():
        return True
    return names.as_label(cell) >= Match.USUAL or names.is_row_id(cell)


def _rules_out_new_words(column: ColumnProfile) -> bool:
    """Whether a word that the column does not hold is unlikely to be one more of its values."""
    if column.kind in _FIGURES:
        return True
    return len(column.values) > 1 and min(column.values.values()) >= 5


def _column_names(header: list[str], body: _Grid) -> list[str]:
    if _lacks_name_for_row_numbers(header, body):
        header = ["", *header]
    named_width = len(_trimmed(header))
    widths = sorted(len(_trimmed(cells)) for cells in body) or [0]
    if header:
        # A trailing column with no name is real if nine rows in ten fill it, or else overflow.
        width = max(named_width, min(widths[len(widths) // 10], len(header)))
    else:
        width = min(_usual_width(widths), _narrowest_common_width(body) or widths[-1])
    return distinct_names(header[index] if index < named_width else "" for index in range(width))


def _lacks_name_for_row_numbers(header: list[str], body: _Grid) -> bool:
    """R's write.table gives its first column no cell in the header."""
    return bool(header and body) and all(
        len(_trimmed(cells)) == len(header) + 1 and cells[0] == str(number)
        for number, cells in enumerate(body, start=1)
    )


def _rows(
    bundle: list[NumberedCells], header: list[str], width: int, notes: Notes
) -> Iterator[Row]:
    numbers, rows = zip(*bundle, strict=True)
    is_regular = (
        set(map(len, rows)) == {width}
        and all(map(str.strip, map("".join, rows)))
        and not (header and any(map(str.endswith, map(itemgetter(-1), rows), repeat(header[-1]))))
    )
    if not is_regular:
        return _irregular_rows(bundle, header, width, notes)
    # Row's own constructor is Python, and takes as long as parsing the row did.
    return map(tuple.__new__, repeat(Row), zip(numbers, rows, repeat(())))


def _irregular_rows(
    bundle: list[NumberedCells], header: list[str], width: int, notes: Notes
) -> Iterator[Row]:
    for number, cells in bundle:
        if not any(map(str.strip, cells)):
            continue
        if header and cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]:
            notes.count("Skipped {rows} repeating the header", number)
        elif len(cells) > width:
            yield Row(number, cells[:width], _trimmed(cells[width:]))
        else:
            yield Row(number, cells + [""] * (width - len(cells)))


def _usual_width(widths: Iterable[int]) -> int:
    """The commonest width; of several, the widest."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _narrowest_common_width(body: _Grid) -> int | None:
    """Unquoted delimiters in texts widen rows by varying amounts, but never narrow them."""
    counts = Counter(len(cells) for cells in body if len(cells) > 1)
    return min((width for width, count in counts.items() if 5 * count >= len(body)), default=None)


def _filled_count(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
