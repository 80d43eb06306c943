"""Where a pretrained encoder's files are, what they say about using it, and their digest."""

import errno
import glob
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from textcat.display.wording import needs_extra
from textcat.errors import OptionError
from textcat.features.encoder.graph import external_locations

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\w[\w./-]*))?", re.ASCII)
_VARIANT = re.compile(r":(\w+)(?=(@[\w./-]+)?$)", re.ASCII)
_USUAL_VARIANT = "quantized"
_SETTINGS = [
    "1_Pooling/config.json",
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
]
# sentence-transformers has had two spellings. Dividing by √length is lost in normalising.
_POOLINGS = {
    "cls": ("cls", "cls_token"),
    "last": ("lasttoken",),
    "max": ("max", "max_tokens"),
    "mean": ("mean", "mean_tokens", "mean_sqrt_len_tokens"),
}
_USUAL_TOKENS, _MOST_TOKENS = 512, 8192
_CANNOT_WRITE = errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.ENOTDIR, errno.EPERM, errno.EROFS


@dataclass(frozen=True)
class Usage:
    """The model's own settings. They are part of its digest, so their form must never change."""

    pooling: str
    most_tokens: int
    lower_case: bool
    prompt: str


@dataclass(frozen=True)
class EncoderFiles:
    source: str
    """A hub name, or a folder's absolute path."""
    revision: str
    """The hub's commit; empty for a folder."""
    folder: Path
    variant: str = ""
    """Such as `quantized`, for the graph in model_quantized.onnx."""

    @property
    def name(self) -> str:
        return f"{self.source}:{self.variant}" if self.variant else self.source

    @classmethod
    def find(cls, name: str, digest: str | None = None) -> Self:
        """Return the files of the encoder `name`, which is a folder or else a hub name.

        The hub is not asked if a cached copy has `digest`.
        """
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise OptionError(needs_extra("An encoder", "encoder"))
        variant = found[1] if (found := _VARIANT.search(name)) else ""
        source = _VARIANT.sub("", name)
        for path, its_variant in (name, ""), (source, variant):
            with suppress(OSError, RuntimeError, ValueError):
                if (folder := Path(path).expanduser().absolute()).is_dir():
                    return cls(str(folder), "", folder, its_variant)
        if not (hub_name := _HUB_NAME.fullmatch(source)):
            raise OptionError(
                f"The encoder {name!r:.200} is neither a folder nor a hub name such as "
                "'Xenova/all-MiniLM-L6-v2'. Check its spelling."
            )
        with suppress(OptionError):
            if digest and (cached := cls._from_hub(hub_name, variant, cache_only=True)).match(
                digest
            ):
                return cached
        return cls._from_hub(hub_name, variant, cache_only=False)

    @classmethod
    def _from_hub(cls, name: re.Match[str], variant: str, *, cache_only: bool) -> Self:
        graphs = _graphs(variant)
        needed = [*graphs, *(f"{graph}_data" for graph in graphs), "tokenizer.json", *_SETTINGS]
        folder = _download(name, name["revision"], needed, cache_only)
        files = cls(name["repository"], folder.name, folder, variant)
        # Only the graph says which other files it needs.
        if missing := [path for path in files.weights if not path.is_file()]:
            patterns = [glob.escape(path.relative_to(folder).as_posix()) for path in missing]
            _download(name, files.revision, patterns, cache_only)
        return files

    @cached_property
    def graph(self) -> Path:
        names = _graphs(self.variant)
        found = [path for name in names if (path := self.folder / name).is_file()]
        if (
            not found
            and self.variant != _USUAL_VARIANT
            and (
                self.variant
                or any((self.folder / name).is_file() for name in _graphs(_USUAL_VARIANT))
            )
        ):
            raise self.refusal(f"has no {names[0]}. Try '{self.source}:{_USUAL_VARIANT}'.")
        if not (found and self.tokenizer.is_file()):
            raise self.refusal(
                f"needs {names[0]} and tokenizer.json. Choose one with ONNX weights, such as "
                "'Xenova/all-MiniLM-L6-v2', or export it with Optimum."
            )
        return found[0]

    @property
    def tokenizer(self) -> Path:
        return self.folder / "tokenizer.json"

    @cached_property
    def weights(self) -> list[Path]:
        """The other files that the graph names, which need not exist."""
        try:
            locations = _external_locations(self.graph, _stamp(self.graph))
        except OSError as error:
            raise self._unreadable(error) from None
        except ValueError:
            raise self.refusal("cannot be run: its ONNX file is damaged. Copy it again.") from None
        for location in locations:
            if (path := Path(location)).anchor or ".." in path.parts or "\0" in location:
                raise self.refusal(
                    f"keeps weights in {location!r:.200}, outside its ONNX file's folder. "
                    "Export it again, or choose another."
                )
        return sorted({self.graph.parent / each for each in locations}, key=Path.as_posix)

    @cached_property
    def digest(self) -> str:
        """A hash of all that the embeddings depend on. It is the same wherever the files lie."""
        return self._digest_with(self.weights)

    def match(self, digest: str) -> bool:
        """Return whether a model that recorded `digest` can use these files."""
        # Release 0.1.0 did not look for the files that the graph names.
        return digest in (self.digest, self._digest_with([]))

    @contextmanager
    def runnable_graph(self) -> Iterator[Path]:
        """Yield a path of the graph at which its weights are plain files in the same folder.

        ONNX Runtime refuses weights whose links lead to other folders, as the hub's cache's do.
        """
        paths = [self.graph, *self.weights]
        if not self.weights or not any(path.is_symlink() for path in paths):
            yield self.graph
            return
        # On the same file system, a hard link saves the copy.
        nearby = self.folder if os.access(self.folder, os.W_OK) else None
        with TemporaryDirectory(prefix=".", dir=nearby, ignore_cleanup_errors=True) as folder:
            for path in paths:
                plain = folder / path.relative_to(self.graph.parent)
                plain.parent.mkdir(parents=True, exist_ok=True)
                try:
                    plain.hardlink_to(path.resolve())
                except OSError:
                    shutil.copyfile(path, plain)
            yield Path(folder, self.graph.name)

    @cached_property
    def usage(self) -> Usage:
        try:
            own = self._json("sentence_bert_config.json")
            prompting = self._json("config_sentence_transformers.json")
            prompt = prompting.get("prompts", {}).get(prompting.get("default_prompt_name"), "")
            most_tokens = int(own.get("max_seq_length") or self._tokenizers_limit())
            return Usage(self._pooling(), most_tokens, bool(own.get("do_lower_case")), str(prompt))
        except (AttributeError, OSError, TypeError, ValueError) as error:
            raise self.refusal(f"has damaged settings ({error}). Copy it again.") from None

    @property
    def has_layers_after_pooling(self) -> bool:
        plain = "Transformer", "Pooling", "Normalize"
        return not all(module["type"].endswith(plain) for module in self._json("modules.json"))

    def refusal(self, complaint: str) -> OptionError:
        return OptionError(f"The encoder {self.name!r} {complaint}")

    def _unreadable(self, error: OSError) -> OptionError:
        return self.refusal(f"cannot be read: {error.strerror}: {error.filename}.")

    def _digest_with(self, weights: Sequence[Path]) -> str:
        # Stored digests cover this file, whether or not the graph names it.
        usual = [path for path in [self.graph.with_suffix(".onnx_data")] if path.is_file()]
        paths = dict.fromkeys([self.graph, *usual, *weights, self.tokenizer])
        try:
            digests = [_digest(path, _stamp(path)) for path in paths]
        except OSError as error:
            raise self._unreadable(error) from None
        return hashlib.sha256(json.dumps([*digests, *astuple(self.usage)]).encode()).hexdigest()

    def _tokenizers_limit(self) -> int:
        truncation = self._json("tokenizer.json").get("truncation") or {}
        limits = (
            truncation.get("max_length"),
            self._json("tokenizer_config.json").get("model_max_length"),
            self._json("config.json").get("max_position_embeddings"),
        )
        return min(int(min(filter(None, limits), default=_USUAL_TOKENS)), _MOST_TOKENS)

    def _pooling(self) -> str:
        settings = self._json("1_Pooling/config.json")
        switched_on = [
            key.removeprefix("pooling_mode_")
            for key, is_on in settings.items()
            if key.startswith("pooling_mode_") and is_on
        ]
        mode = settings.get("pooling_mode") or "+".join(switched_on) or "mean"
        for pooling, spellings in _POOLINGS.items():
            if mode in spellings:
                return pooling
        raise self.refusal(f"pools by {mode}. Choose one that pools by {', '.join(_POOLINGS)}.")

    def _json(self, name: str) -> Any:
        path = self.folder / name
        return json.loads(path.read_bytes()) if path.is_file() else {}


def _graphs(variant: str) -> list[str]:
    name = f"model_{variant}.onnx" if variant else "model.onnx"
    return [f"onnx/{name}", name]


def _download(
    name: re.Match[str], revision: str | None, patterns: list[str], cache_only: bool
) -> Path:
    """Return the folder in the hub's cache that holds the files that match `patterns`."""
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            folder = snapshot_download(
                name["repository"],
                revision=revision,
                allow_patterns=patterns,
                local_files_only=cache_only,
            )
    except Exception as error:  # The library's own errors and its HTTP client's share no base.
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            raise OptionError(
                f"The encoder {name[0]!r} cannot be downloaded to {constants.HF_HUB_CACHE}: "
                f"{error.strerror}. Set HF_HOME to a writable folder with room for it."
            ) from error
        raise OptionError(
            f"The encoder {name[0]!r} is no folder, and could not be had from the Hugging Face "
            f"hub ({type(error).__name__}). Check the name, or with no network, give a folder."
        ) from error
    return Path(folder)


def _stamp(path: Path) -> tuple[int, ...]:
    """Return numbers that change with a file, even if a copy over it keeps its size and date."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(64)
def _external_locations(graph: Path, _stamp: tuple[int, ...]) -> set[str]:
    return external_locations(graph)


@lru_cache(4096)  # a graph may have a file for each tensor
def _digest(path: Path, _stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
