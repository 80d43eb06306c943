"""A model's optional stage: from texts to centred embeddings, the last columns of its features.

A model records which encoder it had but holds none of its weights, so that is opened on loading.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from textcat.errors import OptionError
from textcat.features.encoder.files import EncoderFiles
from textcat.features.encoder.onnx import Encoder
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, UnreadableError, require, require_known

_LEAST_SPREAD = 0.05
_HOW_TO_NAME = (
    "Say where it is with encoder= or --encoder. A server needs its name or folder in the variable "
    "TEXTCAT_ENCODERS."
)


@dataclass(frozen=True)
class Embedder:
    name: str
    revision: str
    digest: str
    prefix: str | None
    """None for the encoder's own prompt."""
    centre: Array
    scale: float
    """Encoders differ in how tightly embeddings bunch. Centring and scaling even that out."""
    encoder: Encoder | None = None
    """None until `found_among` has opened the encoder."""

    @property
    def dimensions(self) -> int:
        return len(self.centre)

    def features(self, texts: Sequence[str], unknown: Array) -> tuple[Array, Array]:
        assert self.encoder is not None
        return self.of_embeddings(self.encoder.embed(texts, self.prefix), unknown)

    def of_embeddings(self, vectors: Array, unknown: Array) -> tuple[Array, Array]:
        """The centred embeddings, and each text's share of unknown words.

        An encoder reads any text that is not blank, so only blank ones stay at NOTHING_KNOWN.
        """
        has_text: Array = np.count_nonzero(vectors, axis=1) > 0
        dense = (vectors - self.centre) * np.float32(self.scale) * has_text[:, None]
        return dense, np.where(has_text & (unknown == NOTHING_KNOWN), np.float32(1), unknown)

    def found_among(self, names: Sequence[str] | None) -> tuple["Embedder", str]:
        """Return this stage with its encoder open, and the one of `names` where that was found.

        By default the encoder is looked for under the name that the model recorded.
        """
        recorded = f"{self.name}@{self.revision}" if self.revision else self.name
        complaints = [f"needs the encoder {recorded!r:.200}, whose digest is {self.digest:.12}."]
        names = [recorded] if names is None else names
        # A digest from release 0.1.0 can match several, and then only the name tells them apart.
        for name in sorted(names, key=lambda name: (name != recorded, not self._is_named(name))):
            try:
                files = EncoderFiles.find(name, self.digest)
                if not files.match(self.digest):
                    raise files.refusal(f"is another: its digest is {files.digest:.12}.")
                encoder = Encoder.of(files)
            except OptionError as error:
                complaints.append(str(error))
                continue
            require(encoder.dimensions == self.dimensions, "its encoder has other dimensions")
            found = replace(self, name=files.name, revision=files.revision, digest=files.digest)
            return replace(found, encoder=encoder), name
        raise UnreadableError(" ".join([*complaints, _HOW_TO_NAME]))

    def _is_named(self, name: str) -> bool:
        with suppress(RuntimeError, ValueError):
            return self.name in (name.partition("@")[0], str(Path(name).expanduser().absolute()))
        return False

    def to_part(self) -> Part:
        settings = {name: getattr(self, name) for name in ("name", "revision", "digest", "scale")}
        part = Part("onnx", settings, {"centre": self.centre})
        if self.prefix is None:
            return part
        # A reader of version 1 would pass over the prefix, and give other answers.
        return replace(part, settings=settings | {"prefix": self.prefix}, version=2)

    @classmethod
    def from_part(cls, part: Part) -> "Embedder":
        require_known(part.kind == "onnx", "a kind of encoder")
        name, revision, digest = (part.setting(key, str) for key in ("name", "revision", "digest"))
        require(re.fullmatch("[0-9a-f]{64}", digest), "its encoder has no digest")
        centre = part.array("centre", np.float32, None, within=(-2, 2))
        prefix = part.setting("prefix", str) if part.version == 2 else None
        return cls(name, revision, digest, prefix, centre, part.real("scale", 0, 1e6))


@dataclass(frozen=True)
class Embeddings:
    """The training texts' embeddings, made once for all folds and all weights."""

    files: EncoderFiles
    encoder: Encoder
    prefix: str | None
    vectors: Array

    @classmethod
    def of(
        cls,
        name: str,
        prefix: str | None,
        texts: Sequence[str],
        threads: int | None,
        progress: Callable[[float], None],
        pool: Sequence[str] = (),
    ) -> "Embeddings":
        progress(0)
        files = EncoderFiles.find(name)
        encoder = Encoder.of(files)
        encoder.require_room_after(prefix)
        return cls(files, encoder, prefix, encoder.embed(texts, prefix, threads, progress, pool))

    def embedder(self, rows: Array, weight: float) -> Embedder:
        """Return an `Embedder` that centres the embeddings of `rows`.

        It scales them to a mean squared length of `weight`².

        The terms' vectors have length 1.
        """
        files, vectors = self.files, self.vectors[rows]
        spread = max(float(np.sqrt(vectors.var(axis=0).sum())), _LEAST_SPREAD)
        identity = files.name, files.revision, files.digest, self.prefix
        return Embedder(*identity, vectors.mean(axis=0), weight / spread, self.encoder)
