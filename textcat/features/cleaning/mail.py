"""Find what the sender wrote in a raw e-mail: its subject and its body, decoded."""

import email
import email.policy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message

from mailparser_reply.parser import EmailMessage

from textcat.features.cleaning.markup import visible_text

_HEADER_BLOCK = re.compile(r"(?:From .*\n)?(?:[!-9;-~]++:.*(?:\n|\Z)(?:[ \t].*(?:\n|\Z))*+)++")
_HEADER = re.compile(r"^([!-9;-~]++):(.*)", re.MULTILINE)
_TYPED = frozenset(["from", "to", "cc", "subject", "date"])
_OF_MAIL_SYSTEMS = frozenset(
    ["mime-version", "content-type", "content-transfer-encoding", "received", "return-path"]
)
_ENCODINGS = ("base64", "quoted-printable")
_LONGEST_HEADER = 2000

_QUOTATION = re.compile(r"^(?:[^>\n].*[:：][ \t]*+\n\n?)?(?:[ \t]*+>.*\n?)++", re.MULTILINE)
_FORWARDED = re.compile(
    r"(?i)forwarded message|weitergeleitete nachricht|message transféré|mensaje reenviado"
)
_LANGUAGES = ("en", "cs", "da", "de", "es", "fr", "it", "ja", "ko", "nl", "pl", "sv", "zh")
# The reply parser takes quadratic time or worse, so it sees only the starts of the first lines.
_LINES_PARSED, _LINE_PARSED = 100, 160
# "Thanks, but it is still broken" starts like a signature, and a signature is no long story.
_LONGEST_GREETING, _SIGNATURE_LINES, _SIGNATURE_LINE = 30, 10, 80


def headers_of(text: str) -> dict[str, str]:
    """Return the first line of each header by its name in lower case, or {} if it is no e-mail."""
    block = _HEADER_BLOCK.match(text.lstrip("\ufeff \r\n"))
    headers = {name.lower(): value for name, value in _HEADER.findall(block[0] if block else "")}
    if len(headers.keys() & (_TYPED | _OF_MAIL_SYSTEMS)) < 2:
        return {}
    # A form of `Name: value` lines has no body, and all its content is in those lines.
    has_body = block and len(block[0]) < len(text.strip())
    return headers if has_body or is_from_a_mail_system(headers) else {}


def is_from_a_mail_system(headers: dict[str, str]) -> bool:
    """Whether the headers are more than a person would read, and the body may be encoded."""
    return not _OF_MAIL_SYSTEMS.isdisjoint(headers)


@dataclass(frozen=True)
class Mail:
    """A parsed e-mail."""

    message: Message
    charset: str | None = None
    """What its unencoded bytes are in, whatever it declares."""

    @classmethod
    def of_bytes(cls, raw: bytes, charset: str | None = None) -> "Mail":
        try:
            return cls(email.message_from_bytes(raw), charset)
        except RecursionError:  # a thousand parts within each other
            return cls(email.message_from_bytes(b"\n" + raw), charset)

    def header(self, name: str) -> str:
        """Return the first header of that name, decoded and on one line, or "" if there is none."""
        found = (value for key, value in self.message.raw_items() if key.lower() == name.lower())
        raw = next(found, "")[:_LONGEST_HEADER].encode("ascii", "surrogateescape")
        value = " ".join(
            (raw.decode() if raw.isascii() else self._decoded(raw, self.message)).split()
        )
        if "=?" in value:
            value = str(email.policy.default.header_fetch_parse("subject", value))
        return " ".join(value.split())

    def body(self) -> str:
        """Return the text of all parts but the attachments, and of only one of two alternatives."""
        return "\n".join(self._texts(self.message)).replace("\r\n", "\n").strip()

    def _texts(self, part: Message) -> Iterator[str]:
        content = part.get_payload()
        if part.get_content_disposition() == "attachment" and part is not self.message:
            return
        if isinstance(content, list):
            texts = ("\n".join(self._texts(each)) for each in content if isinstance(each, Message))
            if part.get_content_subtype() == "alternative":
                # The last is the one that is shown. The plain one may only point to it.
                yield next((text for text in reversed(list(texts)) if text.strip()), "")
            else:
                yield from texts
        elif part.get_content_maintype() in ("text", "multipart"):
            raw = part.get_payload(decode=True)
            encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
            if isinstance(raw, bytes):
                yield visible_text(self._decoded(raw, part, encoding in _ENCODINGS))

    def _decoded(self, raw: bytes, part: Message, was_encoded: bool = False) -> str:
        # ISO-2022-JP is all ASCII, so it is still to be decoded in a text that is a str already.
        is_declared = was_encoded or raw.isascii() or not self.charset
        try:
            charset = is_declared and part.get_content_charset()
            return raw.decode(charset or self.charset or "utf-8", "replace")
        except (LookupError, ValueError):
            return raw.decode("utf-8", "replace")


def subject_and_body(text: str) -> tuple[str, str]:
    """Return a raw e-mail's subject and body. Any other text is all body."""
    if not headers_of(text):
        return "", visible_text(text)
    mail = Mail.of_bytes(text.lstrip("\ufeff \r\n").encode("utf-8", "replace"), "utf-8")
    return mail.header("subject"), mail.body()


def latest_reply(body: str, is_mail: bool) -> str:
    """Return a body without the earlier messages that it quotes, and without its signature.

    One that has nothing else, or that forwards a message, stays whole. Unless it `is_mail`, a `>`
    alone is no sign of an earlier message: people quote errors that way.
    """
    if _FORWARDED.search(body):
        return body
    own = _QUOTATION.sub("", body) if is_mail else body
    lines = [line for each in own.splitlines() if (line := each.strip())]
    parsed = [line[:_LINE_PARSED] for line in lines[:_LINES_PARSED]]
    reply = EmailMessage("\n".join(parsed), [*_LANGUAGES], keep_hyphen_lists=True).read().replies[0]
    end, signature = len(reply.content.splitlines()), (reply.signatures or "").splitlines()
    if reply.headers or not end:
        return body
    if end >= len(parsed):
        end = len(lines)
    before = lines[: max(0, end - len(signature))]
    if end <= len(parsed) and _is_signature(signature) and not _is_salutation(before):
        end = len(before)
    return body if end == len(lines) and own == body else "\n".join(lines[:end])


def _is_salutation(lines: list[str]) -> bool:
    return not lines or (len(lines) == 1 and lines[0].endswith(","))


def _is_signature(lines: list[str]) -> bool:
    return (
        0 < len(lines) <= _SIGNATURE_LINES
        and len(lines[0]) <= _LONGEST_GREETING
        and max(map(len, lines)) <= _SIGNATURE_LINE
    )
