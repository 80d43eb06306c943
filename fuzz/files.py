"""Fuzz `textcat.read`, from a seed in every format.

python -m fuzz.files FOLDER -max_total_time=600
"""

import gzip
import io
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["textcat"]):
    from textcat import TextcatError, read

from tests.readers.savers import SAVERS, zipped

ROWS = [('late, "lost" parcel', "shipping"), ("refund 3 € café", "7"), ("where is it", "shipping")]
TEXTS = [
    "sep=;\nTickets\n\nid;Subject;Body;tags\n1;Late;'it is late';a|b\n2;Sum;too, much;b\n",
    "text,a,b,label\nlate,1,0,\"['a' 'b']\"\nrefund,0,1,[]\n",
    "late parcel\t2024-01-02\tyes\tno\nrefund me\t3 Jan 2024\tno\tyes\n",
    '{"text": "late", "labels": ["a", 1.10]}\n{"text": NaN, "labels": [], "x": {"y": null}}\n',
]
WORKBOOK_MARKS = [b"xl/workbook", b"content.xml", b"\xd0\xcf\x11\xe0"]
# The first byte picks one. Checksums would stop a mutation of the packed bytes at the door.
WRAPPERS = [
    bytes,
    gzip.compress,
    lambda data: zipped({"table.csv": data}),
    lambda data: zipped({"a/1": data[: len(data) // 2], "b/2": data[len(data) // 2 :]}),
]
# The first byte also picks the encoding to name.
ENCODINGS = [None, None, None, "utf-8", "cp1252", "utf-16", "utf-16-be", "gb18030"]


def seeds() -> list[bytes]:
    encodings = ["utf-8", "utf-16", "cp1252"]
    texts = [f"{text}é".encode(encoding) for text in TEXTS[:3] for encoding in encodings]
    return [*(save(ROWS) for save in SAVERS.values()), *texts, TEXTS[3].encode()]


def run(data: bytes) -> None:
    # A workbook takes a process, and a hundred times as long as anything else.
    if any(mark in data for mark in WORKBOOK_MARKS) and zlib.crc32(data) % 32:
        return
    content = WRAPPERS[data[0] % len(WRAPPERS)](data[1:]) if data else data
    encoding = ENCODINGS[data[0] // len(WRAPPERS) % len(ENCODINGS)] if data else None
    with suppress(TextcatError):
        corpus = read(io.BytesIO(content), encoding=encoding, max_bytes=10_000_000)
        assert len(corpus.texts) == len(corpus.labels) == len(corpus.ids) > 0


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"seed-{number}").write_bytes(b"\0" + seed)
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
