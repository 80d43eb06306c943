import pytest

from textcat.display.wording import listing


@pytest.mark.parametrize(
    ("values", "conjunction", "expected"),
    [
        ([], "or", ""),
        (["a"], "or", "'a'"),
        (["a", 2], None, "'a', 2"),
        (["a", "b", "c"], "or", "'a', 'b' or 'c'"),
        (range(2003), None, "0, 1, 2 and 2,000 more"),
        (["x" * 61], None, f"'{'x' * 60}…'"),
    ],
)
def test_a_listing_is_short_and_closes_its_quotes(values, conjunction, expected):
    assert listing(values, 3, conjunction) == expected
