"""A model's first stage: cleaning a text in the way that its training texts called for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec

from textcat.features.cleaning.markup import decode_references, has_markup, visible_text
from textcat.storage.part import Part, require_known

_MODULES = {"none": [], "html": ["selectolax"], "email": ["selectolax", "mailparser_reply"]}
_TEXTS_JUDGED = 500
_MARKED_UP_SHARE = 0.02
_TELLING_SHARE = 0.9


@dataclass(frozen=True)
class Cleaner:
    """Every mode decodes character references, which are only another way to spell a letter."""

    mode: str
    """`none`, `html` or `email`."""
    keeps_quotes: bool = False
    """Whether an e-mail keeps its quoted replies and its signature."""

    @classmethod
    def fit(cls, mode: str, texts: Sequence[str], labels: Sequence[Hashable] = ()) -> "Cleaner":
        """Return the cleaner for the option `clean`, where `auto` goes by the texts.

        Headers that are plain to read, as in a newsgroup's posts, are words like any others. They
        are cleaned away only if one gives the labels away.
        """
        if mode != "auto":
            return cls(mode)
        from textcat.features.cleaning.mail import headers_of, is_from_a_mail_system

        sample, sampled_labels = texts[evenly(len(texts))], labels[evenly(len(texts))]
        headers, enough = list(map(headers_of, sample)), max(1, _MARKED_UP_SHARE * len(sample))
        if sum(map(is_from_a_mail_system, headers)) >= enough:
            return cls("email")
        if _has_telling_header(headers, sampled_labels):
            return cls("email")
        return cls("html" if sum(map(has_markup, sample)) >= enough else "none")

    @cached_property
    def clean(self) -> Callable[[str], str]:
        if self.mode != "email":
            return visible_text if self.mode == "html" else decode_references
        from textcat.features.cleaning.mail import headers_of, latest_reply, subject_and_body

        def written(text: str) -> str:
            subject, body = subject_and_body(text)
            body = body if self.keeps_quotes else latest_reply(body, bool(headers_of(text)))
            return f"{subject}\n{body}" if subject else body

        return written

    def clean_all(self, texts: Sequence[str]) -> list[str]:
        if self.mode == "none":  # A call for each short text would show in a batch's time.
            return [decode_references(text) if "&" in text else text for text in texts]
        return list(map(self.clean, texts))

    def to_part(self) -> Part:
        return Part(self.mode, {"keeps_quotes": self.keeps_quotes})

    @classmethod
    def from_part(cls, part: Part) -> "Cleaner":
        require_known(part.kind in _MODULES, "a kind of cleaning")
        for module in _MODULES[part.kind]:  # now, and not at the first text with markup
            if not find_spec(module):
                raise ModuleNotFoundError(name=module)
        return cls(part.kind, part.setting("keeps_quotes", bool))


def evenly(rows: int) -> slice:
    """Return the slice that takes a sample of a few hundred from so many rows."""
    return slice(None, None, max(1, -(-rows // _TEXTS_JUDGED)))


def _has_telling_header(headers: Sequence[dict[str, str]], labels: Sequence[Hashable]) -> bool:
    """Whether some header's value all but fixes the label, as the name of a mail folder does."""
    seen: defaultdict[str, defaultdict[str, Counter[Hashable]]]
    seen = defaultdict(lambda: defaultdict(Counter))
    for own, label in zip(headers, labels, strict=False):
        for name in own.keys() - {"subject"}:
            seen[name][own[name]][label] += 1
    commonest = max(Counter(labels).values(), default=0)
    enough = commonest + _TELLING_SHARE * (len(labels) - commonest)
    # A value that occurs once predicts nothing.
    predicted = (
        sum(most for counts in by_value.values() if (most := max(counts.values())) > 1)
        for by_value in seen.values()
    )
    return any(rows >= enough for rows in predicted)
