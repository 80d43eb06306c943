"""A pretrained sentence encoder: from texts to embeddings of length 1, on ONNX Runtime."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from weakref import WeakValueDictionary

import numpy as np

from textcat.errors import OptionError
from textcat.features.encoder.cache import pool_embeddings
from textcat.features.encoder.files import EncoderFiles
from textcat.runtime.arrays import Array
from textcat.runtime.threads import map_in_threads

_TOKENS_AT_ONCE = 512  # a larger batch falls out of the cache
_CHARACTERS_A_TOKEN = 50  # far more than any has, so cutting a text there changes nothing
_POOLED_OUTPUT = "sentence_embedding"
_POOL: dict[str, Callable[[Array], Array]] = {
    "cls": lambda tokens: tokens[:, 0],
    "last": lambda tokens: tokens[:, -1],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
}
_INPUTS: dict[str, Callable[[Array], Array]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.ones_like(ids).cumsum(axis=1) - 1,
}

_open: "WeakValueDictionary[str, Encoder]" = WeakValueDictionary()
_opening = threading.Lock()


class Encoder:
    """An open ONNX encoder with its tokenizer. It is safe to share between threads."""

    @classmethod
    def of(cls, files: EncoderFiles) -> "Encoder":
        """Return the encoder for `files`, opened once and shared by all models of the process."""
        with _opening:
            return _open.get(files.digest) or _open.setdefault(files.digest, cls(files))

    def __init__(self, files: EncoderFiles) -> None:
        # Unless this is set before it is imported, ONNX Runtime reports its use to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        import tokenizers

        self._usage, self._digest = files.usage, files.digest
        settings = onnxruntime.SessionOptions()
        # Our threads run whole batches, which keeps `threads` binding and out of the results.
        settings.intra_op_num_threads = 1
        settings.log_severity_level = 4
        try:
            tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=self._usage.most_tokens)
            self._tokenizer = tokenizer.compile()
            with files.runnable_graph() as graph:
                providers = ["CPUExecutionProvider"]
                self._session = onnxruntime.InferenceSession(graph, settings, providers)
            self._inputs = [each.name for each in self._session.get_inputs()]
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]
            if self._output != _POOLED_OUTPUT and files.has_layers_after_pooling:
                raise ValueError("its layers after pooling are not in the ONNX file")
            probe = self._tokens("one short text", None)
            alone, beside = (self._run(batch)[0] for batch in ([probe], [probe, probe[::-1]]))
            self.dimensions: int = len(alone)
            # A quantised graph scales by the largest number in its batch, so it gets single texts.
            self._tokens_at_once = _TOKENS_AT_ONCE if np.allclose(alone, beside, atol=1e-5) else 1
        except Exception as error:  # ONNX Runtime's errors have no base of their own.
            cause = f"{error!s:.300}".strip().rstrip(".")
            raise files.refusal(
                f"cannot be run: {cause}. Copy it again, or choose another."
            ) from None

    def require_room_after(self, prefix: str | None) -> None:
        """Raise if `prefix` takes all the tokens, which would give every text one embedding."""
        if prefix and len(self._tokens(prefix, "")) >= (most := self._usage.most_tokens):
            raise OptionError(
                f"encoder_prefix fills all {most:,} tokens that the encoder reads. Shorten it."
            )

    def embed(
        self,
        texts: Sequence[str],
        prefix: str | None,
        threads: int | None = 1,
        progress: Callable[[float], None] = lambda _done: None,
        pool: Collection[str] = (),
    ) -> Array:
        """Return the embeddings, texts × dimensions. A blank text gets zeros.

        Each text is read after `prefix`, or if that is None, after the encoder's own prompt. Those
        of the texts that are in a `pool` are kept, and not embedded again.
        """
        key = f"{self._digest} {prefix!r}"
        vectors = pool_embeddings.find(key, texts)
        distinct = dict.fromkeys(text for text in texts if text not in vectors)
        tokens = {text: ids for text in distinct if len(ids := self._tokens(text, prefix))}
        batches = list(_batches(tokens, self._tokens_at_once))
        results = map_in_threads(
            lambda batch: self._run([tokens[t] for t in batch]), batches, threads
        )
        for done, (batch, result) in enumerate(zip(batches, results, strict=True), start=1):
            vectors |= zip(batch, result, strict=True)
            progress(done / len(batches))
        pool_embeddings.add(key, {text: vectors[text] for text in pool if text in tokens})
        blank = np.zeros(self.dimensions, np.float32)
        rows = [vectors.get(text, blank) for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), self.dimensions)

    def _tokens(self, text: str, prefix: str | None) -> Array:
        usage = self._usage
        text = text.strip()[: usage.most_tokens * _CHARACTERS_A_TOKEN]
        if not text:
            return np.empty(0, np.int32)
        prefix = usage.prompt if prefix is None else prefix
        # The tokenizer refuses half of a surrogate pair.
        text = (prefix + text).encode(errors="replace").decode()
        ids = self._tokenizer.encode(text.lower() if usage.lower_case else text).ids
        return np.array(ids, np.int32)

    def _run(self, batch: Sequence[Array]) -> Array:
        ids = np.array(batch, np.int64)
        inputs = {name: _INPUTS[name](ids) for name in self._inputs if name in _INPUTS}
        (output,) = self._session.run([self._output], inputs)
        pooled = output if self._output == _POOLED_OUTPUT else _POOL[self._usage.pooling](output)
        vectors: Array = pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)
        return vectors


def _batches(tokens: dict[str, Array], tokens_at_once: int) -> Iterator[list[str]]:
    """Yield batches of texts with equal token counts.

    They need no padding, which would cost time and alter the embeddings.
    """
    by_length = defaultdict(list)
    for text, ids in tokens.items():
        by_length[len(ids)].append(text)
    for length, texts in by_length.items():
        size = max(1, tokens_at_once // length)
        yield from (texts[start : start + size] for start in range(0, len(texts), size))
