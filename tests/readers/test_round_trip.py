import csv
import gzip
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

import textcat

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

awkward = st.sampled_from(",;|\t\"'\\\r\n #[{")
texts = st.text(awkward | st.characters(exclude_categories=["Cs", "Cc"])).filter(str.strip)
labels = st.from_regex(r"[\w.-]{1,8}", fullmatch=True)
documents = st.lists(st.tuples(texts, labels), min_size=1, max_size=12)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])


def read_back(content, encoding, compressed):
    data = content.encode(encoding)
    corpus = textcat.read(io.BytesIO(gzip.compress(data) if compressed else data))
    return list(zip(corpus.texts, corpus.labels, strict=True))


@seeded
@given(
    documents,
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encodings,
    st.booleans(),
)
def test_delimited_text_round_trips(rows, delimiter, quoting, encoding, compressed):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([("text", "label"), *rows])
    assert read_back(content.getvalue(), encoding, compressed) == rows


@seeded
@given(documents, st.booleans(), encodings, st.booleans())
def test_json_round_trips(rows, as_array, encoding, compressed):
    records = [json.dumps({"text": t, "label": label}, ensure_ascii=False) for t, label in rows]
    content = f"[{','.join(records)}]" if as_array else "\n".join(records)
    assert read_back(content, encoding, compressed) == rows


PIECES = [b"text", b"label", b"a b c", b"1", b"sep=", b"\xff\xfe", b'{"text":', b'"labels":']
PIECES += [bytes([byte]) for byte in b",;\t|\"'\\\r\n []{}:\0\xe9"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=40).map(b"".join))
def test_any_bytes_give_a_corpus_or_a_data_error(data):
    try:
        corpus = textcat.read(io.BytesIO(data))
    except textcat.DataError:
        return
    assert len(corpus.texts) == len(corpus.labels) == len(corpus.rows) > 0
