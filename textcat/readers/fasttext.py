"""Read fastText's training format: a text on each line, with `__label__x` tokens anywhere in it."""

import io
import re
from collections.abc import Iterator

from textcat.readers import names
from textcat.readers.limits import bounded_lines
from textcat.readers.table import Notes, Row, Table

# Only these part tokens for fastText. Other Unicode spaces and line breaks are text.
_SPACE = " \t\r\n\v\f\0"
_LABEL = re.compile(rf"(?<![^{_SPACE}])__label__([^{_SPACE}]+)[{_SPACE}]*")
_FIRST_CELL = re.compile(r"__label__[^\s,;]+[,;]")


def is_fasttext(head: str) -> bool:
    """Whether lines carry labels, and are not those of a table whose labels have that prefix."""
    lines = [line for line in head.split(_line_end(head)) if line.strip()]
    labelled = [line for line in lines if _LABEL.search(line)]
    if not labelled or all(map(_FIRST_CELL.match, labelled)):
        return False
    if lines[0] == labelled[0]:
        return 10 * len(labelled) >= len(lines)
    is_header = any(names.as_label(cell) for cell in re.split("[,;|\t]", lines[0][:1000]))
    return 2 * len(labelled) >= len(lines) and not is_header


def read_fasttext(text: io.TextIOWrapper, head: str, name: str, notes: Notes) -> Table:
    text.reconfigure(newline=(line_end := _line_end(head)))

    def rows() -> Iterator[Row]:
        for number, line in enumerate(bounded_lines(text, name, line_end), start=1):
            if line := line.lstrip("\ufeff").strip(_SPACE):
                labels = _LABEL.findall(line)
                cell = labels if len(set(labels)) > 1 else "".join(labels[:1])
                yield Row(number, [_LABEL.sub("", line).strip(_SPACE), cell])

    return Table(name, ["text", "label"], rows(), notes, whole_labels=True)


def _line_end(head: str) -> str:
    return "\r" if "\r" in head and "\n" not in head else "\n"
