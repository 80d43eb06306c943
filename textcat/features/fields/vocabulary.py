"""A model's fields: from a row's values to field terms, and from those to features.

A field term is a category, a word of a short text, a recurring number, or a range of numbers. Each
stands for a row of `expansion`, which holds its features. A missing or unseen value has no term,
and gets the features of the average training row, so that it is no evidence for any label.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from textcat.data.fields import Columns, Value, as_value, check_names, key_of
from textcat.data.numbers import read_number
from textcat.features.terms.characters import characters
from textcat.features.terms.tokenizer import tokens_of
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, to_csr
from textcat.storage.part import Part, require, require_known

KINDS = ("category", "number", "text")

_REMEMBERED_VALUES = 4096
_TOKENIZER = 2
_FLAGS = {"true": "1", "false": "0"}
_FLOAT = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")

Terms = tuple[float, ...]
"""Flat pairs, which a kernel takes as one array: (term, factor, term, factor, ...)."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    values: Sequence[str] = ()
    """The values that recur in training, as `key_of` spells them."""
    words: Sequence[str] = ()
    """Of a text: the words that recur."""
    edges: Sequence[float] = ()
    """Of a number: where one range ends and the next starts, ascending."""
    decimal_mark: str = "."

    def __len__(self) -> int:
        """How many terms it has: its values, then its words or ranges."""
        return len(self.values) + len(self.words) + len(self.edges) + bool(self.edges)

    def without_terms(self) -> "Field":
        return Field(self.name, self.kind, [], [], [])

    def term_names(self) -> Iterator[str]:
        yield from (f"{self.name}={value}" for value in self.values)
        yield from (f"{self.name} has {word}" for word in self.words)
        if edges := [f"{edge:g}" for edge in self.edges]:
            yield f"{self.name} < {edges[0]}"
            yield from map("{0} ≤ {2} < {1}".format, edges, edges[1:], [self.name] * len(edges))
            yield f"{self.name} ≥ {edges[-1]}"

    def finder(self, first: int) -> Callable[[Any], Terms]:
        """Return a function from a value to its terms, which are numbered from `first`."""
        values = {value: first + at for at, value in enumerate(self.values)}
        rest = first + len(values)
        values = {_FLAGS[flag]: values[flag] for flag in _FLAGS if flag in values} | values
        words = {word: rest + at for at, word in enumerate(self.words)}
        edges, numbers = (
            list(self.edges),
            {float(v): values[v] for v in values if self.kind == "number"},
        )

        def of_number(number: float) -> Terms:
            in_range = (rest + bisect_right(edges, number), 1.0) if edges else ()
            return (numbers[number], 1.0, *in_range) if number in numbers else in_range

        @lru_cache(_REMEMBERED_VALUES)
        def of_value(value: Value) -> Terms:
            if self.kind == "number":
                number = read_number(_FLAGS.get(str(value).lower(), value), self.decimal_mark)
                return () if number is None else of_number(number)
            if (value := as_value(value)) is None:
                return ()
            own = (values[key], 1.0) if (key := key_of(value)) in values else ()
            known = [words[word] for word in words_of(value) if word in words] if words else []
            return *own, *(each for word in known for each in (word, len(known) ** -0.5))

        def find(cell: Any) -> Terms:
            kind = type(cell)
            if kind is float and edges and cell - cell == 0:  # finite; most such never recur
                return of_number(cell)
            is_plain = kind is int or (kind is str and len(cell) < 100 and self.kind != "number")
            return of_value(cell if is_plain else as_value(cell))

        return find


def words_of(value: Value) -> list[str]:
    return list(dict.fromkeys(tokens_of(str(value), characters(_TOKENIZER))))


@dataclass(frozen=True)
class FieldVocabulary:
    fields: Sequence[Field]
    """One that does not help has no terms."""
    width: int
    """How many features there are."""
    _expansion: Compressed
    _averages: Compressed

    @classmethod
    def of(cls, fields: Sequence[Field], expansion: Sparse, averages: Sparse) -> "FieldVocabulary":
        return cls(fields, expansion.shape[1], Compressed.of(expansion), Compressed.of(averages))

    @cached_property
    def expansion(self) -> Sparse:
        """terms × features"""
        return to_csr(self._expansion, self.width)

    @cached_property
    def averages(self) -> Sparse:
        """fields × features: what a row gets for a field in which it has no term."""
        return to_csr(self._averages, self.width)

    @cached_property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @cached_property
    def owners(self) -> Array:
        """The field of each term."""
        return np.repeat(np.arange(len(self.fields)), list(map(len, self.fields)))

    @cached_property
    def _finders(self) -> dict[str, Callable[[Any], Terms]]:
        firsts = np.cumsum([0, *map(len, self.fields)]).tolist()
        return {
            field.name: field.finder(at) for field, at in zip(self.fields, firsts, strict=False)
        }

    def terms_of_row(self, values: Mapping[str, Any]) -> Terms:
        finders = self._finders
        terms: Terms = ()
        for name, value in values.items():
            if name not in finders:
                check_names([name], self.names)
            terms += finders[name](value)
        return terms

    def terms(self, columns: Columns, rows: int) -> Compressed:
        """Return rows × terms. Columns that are no fields of the model are passed over."""
        given = [field.name for field in self.fields if len(field) and field.name in columns]
        found = [each for name in given for each in map(self._finders[name], columns[name])]
        sizes = np.fromiter(map(len, found), np.int64, len(found)) // 2
        terms, factors = np.fromiter(chain.from_iterable(found), np.float64).reshape(-1, 2).T
        row_of_term = np.repeat(np.tile(np.arange(rows), len(given)), sizes)
        order = np.lexsort((terms, row_of_term))
        indptr = np.searchsorted(row_of_term[order], np.arange(rows + 1)).astype(np.uint32)
        return Compressed(indptr, terms[order].astype(np.uint32), factors[order].astype(np.float32))

    def are_given(self, terms: Compressed) -> Array:
        """Return rows × fields: whether each row has a term of each field."""
        sizes = np.diff(terms.indptr)
        given = np.zeros((len(sizes), len(self.fields)), bool)
        given[np.repeat(np.arange(len(given)), sizes), self.owners[terms.columns]] = True
        return given

    def unknown_value_warnings(self, columns: Mapping[str, Sequence[Any]]) -> Iterator[str]:
        for name in (field.name for field in self.fields if len(field) and field.name in columns):
            given = [value for value in map(as_value, columns[name]) if value is not None]
            unknown = [value for value in given if not self._finders[name](value)]
            if 2 * len(unknown) > len(given):
                yield (
                    f"The model does not know {len(unknown) / len(given):.0%} of the values of "
                    f"{name!r}, such as {unknown[0]!r:.60}, so they count as missing. "
                    "Check that they are written as in training."
                )

    def features(self, terms: Compressed) -> Sparse:
        from scipy import sparse

        missing = sparse.csr_array(~self.are_given(terms), dtype=np.float32)
        return to_csr(terms, len(self.owners)) @ self.expansion + missing @ self.averages

    def to_part(self) -> Part:
        described = [vars(field) | {"edges": list(field.edges)} for field in self.fields]
        matrices = {"expansion": self._expansion, "averages": self._averages}
        parts = {name: Part("sparse", {}, m.stored()) for name, m in matrices.items()}
        settings = {"fields": described, "features": self.width}
        return Part("field_terms", settings).holding(**parts)

    @classmethod
    def from_part(cls, part: Part) -> "FieldVocabulary":
        require_known(part.kind == "field_terms", "a kind of fields")
        fields = [
            _field_from(replace(part, settings=each)) for each in part.list_of("fields", dict)
        ]
        width = part.integer("features", 0, 2**28)

        def matrix(name: str, rows: int) -> Compressed:
            inner = part.inner(name)
            values = inner.array("values", np.float32, None, within=(-1e6, 1e6))
            columns = inner.indices("columns", np.uint32, width, len(values))
            return Compressed(inner.indptr("bounds", rows, len(values)), columns, values)

        return cls(
            fields,
            width,
            matrix("expansion", sum(map(len, fields))),
            matrix("averages", len(fields)),
        )


def _field_from(part: Part) -> Field:
    kind, values = part.setting("kind", str), part.list_of("values", str)
    require_known(kind in KINDS, "a type of field")
    require(kind != "number" or all(map(_FLOAT.fullmatch, values)), "a field has a bad number")
    mark = part.setting("decimal_mark", str)
    require(mark in (".", ","), "a field has a bad decimal mark")
    words, edges = part.list_of("words", str), part.list_of("edges", float)
    return Field(part.setting("name", str), kind, values, words, edges, mark)
