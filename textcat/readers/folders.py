"""Find the data among some files: a text in each, or else a single table."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

from textcat.data.corpus import LONGEST_TEXT
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.readers.archives import Member
from textcat.readers.encoding import NotTextError, open_text
from textcat.readers.limits import SizeLimit, text_too_long
from textcat.readers.mailboxes import letters_in, note_damage
from textcat.readers.source import peek, size_of
from textcat.readers.table import Notes, Row, Table

_LITTER = re.compile(r"(^|/)(\.|__MACOSX/|~\$|(Thumbs\.db|desktop\.ini|_SUCCESS)$)", re.IGNORECASE)
_MAIL_INDEX = re.compile(r"\.msf$|\.mbox/table_of_contents$")
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|citation)\b[^/]*$", re.IGNORECASE)
_TABLE = re.compile(r"\.([ct]sv|xls[xmb]?|ods|jsonl|parquet)(\.gz)?$", re.IGNORECASE)
_DATA = re.compile(rf"{_TABLE.pattern}|\.(json|ya?ml|ini)$", re.IGNORECASE)
_MAIL = re.compile(r"\.(eml|mbox|mbx)(\.gz)?$|(^|/)mbox$", re.IGNORECASE)
_MAILBOX = re.compile(r"\.(mbox|mbx)(\.gz)?$", re.IGNORECASE)
_SPLIT = re.compile(r"(.*[-_ ])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev)", re.IGNORECASE)
_OFFICE_DOCUMENT = {"[Content_Types].xml", "META-INF/manifest.xml"}


def choose(
    members: list[Member], name: str, part: str | None
) -> tuple[list[Member] | Member, str | None]:
    """Return what to read: a list of documents, or the one file that holds a table.

    The second value is `part` if it named no file or folder, as it may name a sheet; else None.
    """
    if _OFFICE_DOCUMENT & {member.path for member in members}:
        raise DataError(f"{name} is a document, not a table. Save the table as CSV or xlsx.")
    members = [member for member in members if not _LITTER.search(member.path)]
    if part is not None and (named := _named(members, part)):
        members, part = named, None
    members = _unwrapped(members)
    if not members:
        raise DataError(f"{name} holds no files. It needs one subfolder of texts for each label.")
    folders = sorted({member.path.partition("/")[0] for member in members if "/" in member.path})
    tables = [member for member in members if _TABLE.search(member.path)]
    if len(members) == 1:
        return members[0], part
    are_mails = 2 * len(_mails(members)) >= len(members) - len(tables) > 0
    have_subjects = 4 * len(_subject_files(members)) > len(members)
    if are_mails or have_subjects or (len(folders) > 1 and 2 * len(tables) <= len(members)):
        if sum(1 for folder in folders if _SPLIT.fullmatch(folder)) < 2:
            return members, part
        choices = folders
    elif len(tables) == 1:
        return tables[0], part
    else:
        choices = sorted(member.path for member in tables or members)
    raise DataError(
        f"{name} has neither one subfolder for each label nor a single table. "
        f"It holds {listing(choices, conjunction='and')}. Choose one with {how_to_pass('sheet')}. "
        "To train on all of a folder's tables, name them with a quoted glob, as in 'folder/**'."
    )


def read_documents(
    members: list[Member], name: str, limit: SizeLimit, encoding: str | None
) -> Table:
    """Return a table with a row for each file, or for each e-mail in one.

    Its label is the topmost folder that it is in, its mailbox's name, or in a file of subjects.
    """
    paths: list[str] = []
    documents = _Documents(name, limit, encoding, Notes(files=paths), paths)
    rows = documents.rows(sorted(members, key=lambda member: member.path))
    size = sum(member.size for member in members)
    return Table(name, ["id", "text", "label"], rows, documents.notes, size=size, whole_labels=True)


@dataclass(frozen=True)
class _Documents:
    name: str
    limit: SizeLimit
    encoding: str | None
    notes: Notes
    paths: list[str]
    """Of the rows so far, whose numbers count from 1."""

    def rows(self, members: list[Member]) -> Iterator[Row]:
        unpacked = 0
        for text, label in self._labelled_texts(members):
            self.limit.check(unpacked := unpacked + len(text), self.name)
            yield Row(len(self.paths), [self.paths[-1], text, label])

    def _labelled_texts(self, members: list[Member]) -> Iterator[tuple[str, str | list[str]]]:
        mails, subjects = _mails(members), _subject_files(members)
        if 4 * len(subjects) <= len(members):
            subjects = {}
        aside = {file.path for file in subjects.values()}
        members = [m for m in members if m.path not in aside and not _MAIL_INDEX.search(m.path)]
        data_lead: Counter[str] = Counter()  # over the other files of each label's folder
        for member in members:
            data_lead[_top_folder(member)] += 1 if _DATA.search(member.path) else -1
        has_folders = any("/" in member.path for member in members)
        for member in members:
            self.paths.append(member.path)
            folder, slash, _ = member.path.partition("/")
            is_mailbox = member.path in mails and not member.path.lower().endswith(".eml")
            if not member.open:
                self._skip("linking elsewhere")
            elif _DATA.search(member.path) and data_lead[_top_folder(member)] <= 0:
                self._skip("holding a table or settings, among texts")
            elif has_folders and not (slash or is_mailbox or subjects):
                self._skip("outside the labels' folders")
            elif member.path in mails:
                yield from self._letters(
                    member, _MAILBOX.sub("", folder) * (is_mailbox or slash != "")
                )
            elif (text := self._text(member)) is None:
                self._skip("of another kind than plain text")
            elif subjects:
                yield text, self._subjects(subjects.get(member.path))
            else:
                yield text, folder if slash else ""

    def _skip(self, reason: str) -> None:
        self.notes.count(f"Skipped {{rows}} {reason}", len(self.paths))

    def _letters(self, member: Member, label: str) -> Iterator[tuple[str, str]]:
        with ExitStack() as stack:
            stream = member.unpack(f"{member.path} in {self.name}", self.limit, stack)
            if not size_of(stream):
                self._skip("with no text")
                return
            for place, letter in enumerate(letters_in(stream, self.encoding), start=1):
                if place > 1:
                    self.paths.append(f"{member.path}#{place}")
                note_damage(letter, self.notes, len(self.paths))
                yield letter.text, label

    def _subjects(self, file: Member | None) -> str | list[str]:
        """Return the first cell of each line, which is a subject's name or its `<URI>`."""
        lines = (file and self._text(file)) or ""
        cells = (line.partition("\t")[0].strip().strip("<>") for line in lines.splitlines())
        return [cell for cell in cells if cell] or ""

    def _text(self, member: Member) -> str | None:
        """Return a file's text, or None if it is not plain text."""
        name = f"{member.path} in {self.name}"
        with ExitStack() as stack:
            stream = member.unpack(name, self.limit, stack)
            if peek(stream, 5).startswith((b"%PDF-", b"PK\x03\x04")):
                return None
            doubts = Notes()
            try:
                opened = stack.enter_context(open_text(stream, name, doubts, self.encoding))
            except NotTextError:
                return None
            if size_of(stream) > 4 * LONGEST_TEXT + 4:
                raise text_too_long(name)
            text = opened.read()
        if any(doubts):
            event = "Guessed the encoding of {rows} not in UTF-8"
            if self.encoding:
                event = "Read {rows} of valid UTF-8 in the encoding that was named"
            self.notes.count(f"{event}; see {how_to_pass('encoding')}", len(self.paths))
        return text.removeprefix("\ufeff")


def _top_folder(member: Member) -> str:
    return member.path.partition("/")[0] if "/" in member.path else ""


def _mails(members: list[Member]) -> set[str]:
    """Return the paths of e-mails and mailboxes. Thunderbird's are known by their indexes."""
    paths = {member.path for member in members}
    return {path for path in paths if _MAIL.search(path) or f"{path}.msf" in paths}


def _subject_files(members: list[Member]) -> dict[str, Member]:
    """Return the `x.tsv` or `x.key` of each `x.txt`, as Annif has them, by the text's path."""
    paths = {member.path for member in members}
    subjects = [member for member in members if member.path.endswith((".key", ".tsv"))]
    beside = {
        f"{member.path[:-4]}.txt": member for member in sorted(subjects, key=lambda m: m.path)
    }
    return {path: member for path, member in beside.items() if path in paths}


def _named(members: list[Member], part: str) -> list[Member]:
    """Return the files at or under the path `part`, or else under a path that ends with it."""
    for start in ("^", "/"):
        pattern = re.compile(rf"{start}{re.escape(part.strip('/'))}(/|$)")
        if found := [member for member in members if pattern.search(member.path)]:
            return found
    return []


def _unwrapped(members: list[Member]) -> list[Member]:
    """Return the files without read-mes, and with the folders common to all paths cut off."""
    while True:
        members = [member for member in members if not _PAPERWORK.match(member.path)]
        splits = [member.path.partition("/") for member in members]
        if len({top for top, _, _ in splits}) != 1 or not all(rest for _, _, rest in splits):
            return members
        members = [replace(member, path=member.path.partition("/")[2]) for member in members]
