import pytest

from textcat_service.datasets.naming import Naming, flatten
from textcat_service.models.recipe import Recipe


@pytest.mark.parametrize(
    ("maps", "label", "given_before", "given_after"),
    [
        ([{"a": "b"}, {"b": "c"}], "a", "c", "c"),
        ([{"a": "b", "b": "a"}], "a", "b", "a"),
        ([{"a": "b"}, {"c": "a"}], "a", "b", "a"),
        ([{"a": "b"}, {"c": "a"}, {"a": "d"}], "a", "b", "d"),
        ([{"a": None}], "a", None, None),
        ([{"a": None}, {"a": "a"}], "a", None, "a"),
        ([{"a": "b", "c": None}], ["a", "b", "c"], ["b"], ["b"]),
    ],
)
def test_labels_follow_renamings(maps, label, given_before, given_after):
    naming = Naming()
    before = naming.identify(label)
    for changes in maps:
        naming = naming.renamed(changes, flatten(naming.identify(changes)) + flatten(before))
    assert naming.label_of(label, before) == given_before
    assert naming.label_of(label, naming.identify(label)) == given_after


def test_options_change_as_a_user_would_expect():
    recipe = Recipe(options={"method": "knn", "k": 3, "tf": "raw", "target_precision": 0.9})
    changed = recipe.with_options({"method": "svm", "min_confidence": {"a": 0.8, "b": 0.5}})
    merged = changed.with_labels_renamed({"a": "c", "b": "c"}).with_options({"tf": None})
    assert merged.options == {"method": "svm", "min_confidence": {"c": 0.8}}
