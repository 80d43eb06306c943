"""Where a pretrained encoder's files are, what they say about using it, and their digest."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from textcat.display.wording import needs_extra
from textcat.errors import OptionError

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\w[\w./-]*))?", re.ASCII)
_GRAPHS = "onnx/model.onnx", "model.onnx"
_SETTINGS = [
    "1_Pooling/config.json",
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
]
_NEEDED = [*_GRAPHS, *(f"{graph}_data" for graph in _GRAPHS), "tokenizer.json", *_SETTINGS]
# sentence-transformers has had two spellings. Dividing by √length is lost in normalising.
_POOLINGS = {
    "cls": ("cls", "cls_token"),
    "last": ("lasttoken",),
    "max": ("max", "max_tokens"),
    "mean": ("mean", "mean_tokens", "mean_sqrt_len_tokens"),
}
_USUAL_TOKENS, _MOST_TOKENS = 512, 8192


@dataclass(frozen=True)
class Usage:
    """The model's own settings. They are part of its digest, so their form must never change."""

    pooling: str
    most_tokens: int
    lower_case: bool
    prompt: str


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    """A hub name, or a folder's absolute path."""
    revision: str
    """The hub's commit; empty for a folder."""
    folder: Path

    @classmethod
    def find(cls, name: str, digest: str | None = None) -> Self:
        """Return the files of the encoder `name`, which is a folder or else a hub name.

        The hub is not asked if a cached copy has `digest`.
        """
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise OptionError(needs_extra("An encoder", "encoder"))
        with suppress(OSError, RuntimeError, ValueError):
            if (folder := Path(name).expanduser().absolute()).is_dir():
                return cls(str(folder), "", folder)
        if not (hub_name := _HUB_NAME.fullmatch(name)):
            raise OptionError(
                f"The encoder {name!r:.200} is neither a folder nor a hub name such as "
                "'Xenova/all-MiniLM-L6-v2'. Check its spelling."
            )
        with suppress(OptionError):
            if digest and (cached := cls._from_hub(hub_name, cache_only=True)).digest == digest:
                return cached
        return cls._from_hub(hub_name, cache_only=False)

    @classmethod
    def _from_hub(cls, name: re.Match[str], *, cache_only: bool) -> Self:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        try:
            with disable_progress_bars():
                folder = snapshot_download(
                    name["repository"],
                    revision=name["revision"],
                    allow_patterns=_NEEDED,
                    local_files_only=cache_only,
                )
        except Exception as error:  # The library's own errors and its HTTP client's share no base.
            raise OptionError(
                f"The encoder {name[0]!r} is no folder, and could not be had from the Hugging Face "
                f"hub ({type(error).__name__}). Check the name, or with no network, give a folder."
            ) from error
        return cls(name["repository"], Path(folder).name, Path(folder))

    @cached_property
    def graph(self) -> Path:
        found = [path for name in _GRAPHS if (path := self.folder / name).is_file()]
        if not (found and self.tokenizer.is_file()):
            raise self.refusal(
                "needs onnx/model.onnx and tokenizer.json. Choose one with ONNX weights, such as "
                "'Xenova/all-MiniLM-L6-v2', or export it with Optimum."
            )
        return found[0]

    @property
    def tokenizer(self) -> Path:
        return self.folder / "tokenizer.json"

    @cached_property
    def digest(self) -> str:
        """A hash of all that the embeddings depend on. It is the same wherever the files lie."""
        weights = [path for path in [self.graph.with_suffix(".onnx_data")] if path.is_file()]
        stamped = ((path, path.stat()) for path in (self.graph, *weights, self.tokenizer))
        try:
            digests = [_digest(path, stat.st_size, stat.st_mtime_ns) for path, stat in stamped]
        except OSError as error:
            raise self.refusal(f"cannot be read: {error.strerror}.") from None
        return hashlib.sha256(json.dumps([*digests, *astuple(self.usage)]).encode()).hexdigest()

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


@lru_cache(64)
def _digest(path: Path, _size: int, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
