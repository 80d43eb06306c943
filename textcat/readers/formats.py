"""Tell a file's format from its content, and open it as a table."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import IO

from textcat.display.wording import how_to_pass
from textcat.errors import DataError
from textcat.readers import archives, folders
from textcat.readers.delimited import read_delimited
from textcat.readers.encoding import check_encoding, open_text
from textcat.readers.fasttext import is_fasttext, read_fasttext
from textcat.readers.frames import is_frame, read_frame
from textcat.readers.json_records import is_json, read_json
from textcat.readers.limits import SizeLimit, check_width
from textcat.readers.mailboxes import is_mail, read_mailbox
from textcat.readers.parquet import is_parquet, read_parquet
from textcat.readers.rasa import is_rasa, read_rasa
from textcat.readers.source import InputFile, Source, as_folder, open_bytes, peek, size_of
from textcat.readers.spreadsheets import is_spreadsheet, read_spreadsheet
from textcat.readers.table import Notes, Table

_UNSUPPORTED = {
    rb"%PDF-": "a PDF",
    rb"\{\\rtf": "a rich text document",
    rb"SQLite format 3\x00": "a SQLite database",
    rb"ARROW1\x00": "an Arrow file",
    rb"\$FL[23]@\(#\)": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60": "a SAS file",
    rb"(RD[AX][23]\n)?X\n\0\0\0": "an R data file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"Obj\x01": "an Avro file",
    rb"ORC[\0-\x09\x0b\x0c\x0e-\x1f]": "an ORC file",
    rb"!BDN": "an Outlook PST file",
    rb"x\x9c": "zlib data, such as a spaCy DocBin",
    rb"(?i)(\xef\xbb\xbf)?(\s|%.*)*+@relation\s": "Weka's ARFF",
    rb"(\xef\xbb\xbf)?\s*(OFXHEADER:|!Type:\w+\s)": "a bank statement in OFX or QIF",
    rb"(\xef\xbb\xbf)?\s*## (intent|synonym|regex|lookup):": "Rasa's old Markdown",
    rb"(--\s+)+(MySQL|MariaDB|PostgreSQL database) dump|PRAGMA foreign_keys": "a SQL dump",
    rb"Rar!\x1a|7z\xbc\xaf|\x28\xb5\x2f\xfd": "compressed with rar, 7z or zstd",
    # Some help desks give these the extension .xls.
    rb"(?i)(\xef\xbb\xbf)?\s*<\?xml": "XML",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table)[\s>]": "a web page",
}
_OUTLOOK_MESSAGE = "__substg1.0_".encode("utf-16-le")
_YAML = re.compile(r"(\s|#.*)*+(---|%YAML|- |[\w\"' -]+:\s)")


@contextmanager
def open_table(file: InputFile, expected: Collection[str] = ()) -> Iterator[Table]:
    """Open a file, a folder or a frame for one pass over its rows, in constant memory.

    `expected` holds any column names that the caller knows, which help to find the header.
    """
    check_encoding(file.encoding)
    with ExitStack() as stack:
        name, sheet = file.name, None if file.sheet is None else str(file.sheet)
        opener = _Opener(stack, expected, sheet, file.encoding, SizeLimit(file.max_bytes))
        table = opener.source(file.source, name)
        check_width(len(table.columns), name)
        yield table


@dataclass(frozen=True)
class _Opener:
    stack: ExitStack
    expected: Collection[str]
    sheet: str | None
    encoding: str | None
    limit: SizeLimit
    inside_archive: bool = False

    def source(self, source: Source, name: str) -> Table:
        if is_frame(source):
            self._refuse_sheet(name)
            return read_frame(source, name)
        if folder := as_folder(source):
            return self._files(archives.list_folder(folder, name), name)
        return self._stream(self.stack.enter_context(open_bytes(source, name, self.limit)), name)

    def _stream(self, stream: IO[bytes], name: str) -> Table:
        members = archives.list_archive(stream, name, self.limit, self.stack)
        if is_spreadsheet(stream, members):
            if members is None and _OUTLOOK_MESSAGE in peek(stream, 1 << 16):
                raise _unsupported(name, "an Outlook message")
            size = sum(member.size for member in members) if members else size_of(stream)
            return read_spreadsheet(
                stream, size, name, self.sheet, self.expected, self.limit, self.stack
            )
        if members is not None:
            if self.inside_archive:
                raise DataError(f"{name} is an archive inside an archive. Unpack the outer one.")
            return replace(self, inside_archive=True)._files(members, name)
        if is_parquet(stream):
            self._refuse_sheet(name)
            return read_parquet(stream, name, self.limit)
        size = size_of(stream)
        if is_mail(stream):
            self._refuse_sheet(name)
            return read_mailbox(stream, name, self.encoding)
        return replace(self._text(stream, name), size=size)

    def _files(self, members: list[archives.Member], name: str) -> Table:
        contents, sheet = folders.choose(members, name, self.sheet)
        inner = replace(self, sheet=sheet)
        if isinstance(contents, list):
            inner._refuse_sheet(name)
            return folders.read_documents(contents, name, self.limit, self.encoding)
        name = f"{contents.path} in {name}"
        return inner._stream(contents.unpack(name, self.limit, self.stack), name)

    def _text(self, stream: IO[bytes], name: str) -> Table:
        start = peek(stream, 1 << 16)
        for magic, kind in _UNSUPPORTED.items():
            if re.match(magic, start):
                raise _unsupported(name, kind)
        notes = Notes()
        text = self.stack.enter_context(open_text(stream, name, notes, self.encoding))
        head = text.read(1 << 16).removeprefix("\ufeff")
        text.seek(0)
        if is_json(head):
            return read_json(text, name, notes, self.sheet)
        self._refuse_sheet(name)
        if is_rasa(head):
            return read_rasa(text, name, notes)
        if re.search(r"\.ya?ml(\.gz)?( in |$)", name) and _YAML.match(head):
            raise _unsupported(name, "YAML without Rasa's list `nlu`")
        if is_fasttext(head):
            return read_fasttext(text, head, name, notes)
        return read_delimited(text, name, notes, self.expected)

    def _refuse_sheet(self, name: str) -> None:
        if self.sheet is not None:
            raise DataError(
                f"{name} has no sheet or part called {self.sheet!r}. "
                f"Leave out {how_to_pass('sheet')}."
            )


def _unsupported(name: str, kind: str) -> DataError:
    return DataError(
        f"{name} is {kind}, which textcat does not read. Save the table as CSV, xlsx or JSON lines."
    )
