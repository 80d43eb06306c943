"""Find the data among some files: one subfolder for each label, or else a single table."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from textcat.data.corpus import LONGEST_TEXT
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.readers.archives import Member
from textcat.readers.encoding import NotTextError, open_text
from textcat.readers.limits import SizeLimit, text_too_long
from textcat.readers.source import peek, size_of
from textcat.readers.table import Notes, Row, Table

_LITTER = re.compile(r"(^|/)(\.|__MACOSX/|~\$|(Thumbs\.db|desktop\.ini|_SUCCESS)$)", re.IGNORECASE)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|citation)\b[^/]*$", re.IGNORECASE)
_TABLE = re.compile(r"\.([ct]sv|xls[xmb]?|ods|jsonl|parquet)(\.gz)?$", re.IGNORECASE)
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
    if len(folders) > 1 and 2 * len(tables) < len(members):
        if sum(1 for folder in folders if _SPLIT.fullmatch(folder)) < 2:
            return members, part
        choices = folders
    elif len(tables) == 1:
        return tables[0], part
    else:
        choices = sorted(member.path for member in tables or members)
    raise DataError(
        f"{name} has neither one subfolder for each label nor a single table. "
        f"It holds {listing(choices, conjunction='and')}. Choose one with {how_to_pass('sheet')}."
    )


def read_documents(
    members: list[Member], name: str, limit: SizeLimit, encoding: str | None
) -> Table:
    """Return a table with a row for each file, labelled by the topmost folder that it is in."""
    members = sorted(members, key=lambda member: member.path)
    notes = Notes(files=[member.path for member in members])

    def rows() -> Iterator[Row]:
        unpacked = 0
        for number, member in enumerate(members, start=1):
            if not member.open:
                notes.count("Skipped {rows} linking elsewhere", number)
            elif "/" not in member.path:
                notes.count("Skipped {rows} outside the labels' folders", number)
            elif (text := _text(member, name, limit, encoding, notes, number)) is None:
                notes.count("Skipped {rows} of another kind than plain text", number)
            else:
                limit.check(unpacked := unpacked + len(text), name)
                yield Row(number, [member.path, text, member.path.partition("/")[0]])

    size = sum(member.size for member in members)
    return Table(name, ["id", "text", "label"], rows(), notes, size=size, whole_labels=True)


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


def _text(
    member: Member, folder: str, limit: SizeLimit, encoding: str | None, notes: Notes, number: int
) -> str | None:
    """Return a file's text, or None if it is not plain text."""
    name = f"{member.path} in {folder}"
    with ExitStack() as stack:
        stream = member.unpack(name, limit, stack)
        if peek(stream, 5).startswith((b"%PDF-", b"PK\x03\x04")):
            return None
        doubts = Notes()
        try:
            opened = stack.enter_context(open_text(stream, name, doubts, encoding))
        except NotTextError:
            return None
        if size_of(stream) > 4 * LONGEST_TEXT + 4:
            raise text_too_long(name)
        text = opened.read()
    if any(doubts):
        event = "Guessed the encoding of {rows} not in UTF-8"
        if encoding:
            event = "Read {rows} of valid UTF-8 in the encoding that was named"
        notes.count(f"{event}; see {how_to_pass('encoding')}", number)
    return text.removeprefix("\ufeff")
