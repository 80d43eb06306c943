"""Read an e-mail, or an mbox file of many, as texts that still are e-mails.

Each keeps the headers that a person reads, and its body, decoded. So attachments take no room, and
a model that is trained on them learns to clean the raw ones that it will be sent.
"""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from textcat.readers.source import peek
from textcat.readers.table import Notes, Row, Table

# `mailbox.mbox` needs a path, and also splits at a line of the body that starts with "From ".
_ENVELOPE = re.compile(rb"From \S+ .*\d\d:\d\d.*\d\s*")
_ESCAPED_ENVELOPE = re.compile(rb"^>(>*From )", re.MULTILINE)
_KEPT = ("From", "To", "Date", "Subject")
_TAGS = {
    "X-Gmail-Labels": ",",
    "Keywords": ",",
    "X-Keywords": ",",
    "X-Label": ",",
    "X-Mozilla-Keys": " ",
}
"""The headers that hold labels, each with its separator."""
_STATE = re.compile(
    r"Inbox|Sent|Opened|Unread|Archived|Starred|Important|Category \w+|\$?(?i:no[nt]junk|forwarded)"
)
_PLAIN = "Content-Type: text/plain; charset=utf-8"


class Letter(NamedTuple):
    text: str
    labels: str
    """Between commas, and without the mail program's own marks, such as Unread."""


def is_mail(stream: IO[bytes]) -> bool:
    """Whether the stream starts with the headers that a mail system writes."""
    head = peek(stream, 1 << 16).removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    if not re.match(r"From |[\w-]+:", head):
        return False
    from textcat.features.cleaning.mail import headers_of, is_from_a_mail_system

    headers = headers_of(head)
    return bool(headers) and (head.startswith("From ") or is_from_a_mail_system(headers))


def read_mailbox(stream: IO[bytes], name: str, encoding: str | None) -> Table:
    notes = Notes()

    def rows() -> Iterator[Row]:
        for number, letter in enumerate(letters_in(stream, encoding), start=1):
            note_damage(letter, notes, number)
            yield Row(number, letter)

    return Table(name, ["text", "labels"], rows(), notes)


def letters_in(stream: IO[bytes], encoding: str | None) -> Iterator[Letter]:
    stream.seek(0)
    is_mbox = peek(stream, 5) == b"From "
    lines: list[bytes] = []
    for line in stream:
        if is_mbox and lines and _ENVELOPE.fullmatch(line[:300]):
            yield _letter(b"".join(lines), encoding)
            lines.clear()
        lines.append(line)
    yield _letter(b"".join(lines), encoding)


def note_damage(letter: Letter, notes: Notes, number: int) -> None:
    if "\ufffd" in letter.text:
        notes.count("Could not decode some characters of {rows}", number)


def _letter(raw: bytes, encoding: str | None) -> Letter:
    from textcat.features.cleaning.mail import Mail

    raw = _ESCAPED_ENVELOPE.sub(rb"\1", raw.removeprefix(b"\xef\xbb\xbf"))
    mail = Mail.of_bytes(raw, encoding)
    headers = [f"{name}: {value}" for name in _KEPT if (value := mail.header(name))]
    body = mail.body()
    text = "\n".join([*headers, "MIME-Version: 1.0", _PLAIN, "", body])
    tags = [tag.strip() for name, mark in _TAGS.items() for tag in mail.header(name).split(mark)]
    labels = ",".join(tag for tag in dict.fromkeys(tags) if tag and not _STATE.fullmatch(tag))
    return Letter(text if body or mail.header("Subject") else "", labels)
