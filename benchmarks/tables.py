"""Results as Markdown tables, printed a row at a time since rows can take minutes."""

from collections.abc import Iterable, Sequence


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    _print_row(headings)
    _print_row(["---"] * len(headings))
    for row in rows:
        _print_row(row)


def print_list(title: str, items: Iterable[str]) -> None:
    print(f"\n### {title}\n")
    for item in items:
        print(f"- {item}", flush=True)


def checked(result: object, holds: bool) -> str:
    """Return the result as text, marked if it breaks a guarantee that the run checks."""
    return f"{result}" if holds else f"{result} (FAILED)"


def _print_row(cells: Sequence[object]) -> None:
    shown = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)
