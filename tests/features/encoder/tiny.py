"""An encoder that only looks tokens up in a table, and a hub on loopback to offer it."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np

WORDS = ["[UNK]", "late", "parcel", "my", "fee", "refund"]
DIMENSIONS = 64
NAME, COMMIT = "tests/tiny", "c0ffee00" * 5

_FLOAT, _INT64, _BOOL = 1, 7, 9
_TENSOR, _GRAPH = 4, 5


def table(seed):
    return np.random.default_rng(seed).normal(size=(len(WORDS), DIMENSIONS)).astype("<f4")


def write(folder, seed, location="model.onnx.data", holder="initializer"):
    """Return `folder`, with the table in the file `location`, or for None, inside the graph."""
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    weights = table(seed).tobytes()
    tensor = _message((1, len(WORDS)), (1, DIMENSIONS), (2, _FLOAT), (8, "table"))
    if location is None:
        tensor += _message((9, weights))
    else:
        (folder / "onnx" / location).parent.mkdir(exist_ok=True)
        (folder / "onnx" / location).write_bytes(weights)
        tensor += _message((13, _message((1, "location"), (2, location))), (14, 1))
    graph = _HOLDERS[holder](tensor) + _node("Gather", ["table", "input_ids"], "vectors")
    graph += _message((2, "tiny"), (11, _value("input_ids", _INT64)), (12, _value("vectors")))
    model = _message((1, 8), (7, graph), (8, _message((2, 17))))
    (folder / "onnx/model.onnx").write_bytes(model)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def _in_a_constant(tensor):
    return _node("Constant", [], "table", _message((1, "value"), (5, tensor), (20, _TENSOR)))


def _in_a_branch(tensor):
    branch = _node("Identity", ["table"], "copy")
    branch += _message((2, "branch"), (5, tensor), (12, _value("copy")))
    branches = [
        _message((1, f"{way}_branch"), (6, branch), (20, _GRAPH)) for way in ("then", "else")
    ]
    condition = _message((5, _message((2, _BOOL), (8, "always"), (9, b"\1"))))
    return condition + _node("If", ["always"], "table", *branches)


_HOLDERS = {
    "initializer": lambda tensor: _message((5, tensor)),
    "constant": _in_a_constant,
    "branch": _in_a_branch,
}


def _node(operator, inputs, output, *attributes):
    fields = [*((1, name) for name in inputs), (2, output), (4, operator)]
    return _message((1, _message(*fields, *((5, each) for each in attributes))))


def _value(name, element=_FLOAT):
    return _message((1, name), (2, _message((1, _message((1, element))))))


def _message(*fields):
    """Protocol Buffers, with the numbers that onnx.proto gives the fields."""
    content = b""
    for number, value in fields:
        if isinstance(value, int):
            content += _varint(number << 3) + _varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            content += _varint(number << 3 | 2) + _varint(len(value)) + value
    return content


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        files, path = self.server.files, unquote(urlsplit(self.path).path)
        if "/resolve/" in path:
            body = files[path.partition(f"/resolve/{COMMIT}/")[2]]
        elif "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(content), "oid": _hash(content)}
                for name, content in files.items()
            ]
            body = json.dumps(listed).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", _hash(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body


def _hash(content):
    return hashlib.sha1(content).hexdigest()


@contextmanager
def hub(folder):
    """Yield the address of a hub that has `folder` as `NAME`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        paths = filter(lambda path: path.is_file(), folder.rglob("*"))
        server.files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
