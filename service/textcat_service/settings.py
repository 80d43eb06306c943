"""What an operator can set. Each field is also an environment variable, `TEXTCAT_<NAME>`."""

import ipaddress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from textcat.errors import OptionError
from textcat.examples import MOST_LABELS
from textcat.texts import LONGEST_TEXT

_PREFIX = "TEXTCAT_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = 1
    data: Path = Path("textcat-data")
    database_url: SecretStr | None = None
    store_url: SecretStr | None = None
    default_model: str | None = None
    encoders: str = ""
    api_key: SecretStr | None = None
    classify_key: SecretStr | None = None
    no_auth: bool = False
    no_jobs: bool = False
    allowed_hosts: str = ""
    root_path: str = Field("", pattern=r"^(/[A-Za-z0-9._~-]+)*/?$")
    trusted_proxies: str = "127.0.0.1,::1"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    stop_delay_seconds: float = Field(0, ge=0, le=3600)
    # Docker waits ten seconds before it kills, and a running job has yet to be handed back.
    drain_seconds: PositiveInt = 5

    max_text_characters: int = Field(LONGEST_TEXT, ge=1, le=LONGEST_TEXT)
    max_classify_texts: PositiveInt = 10_000
    max_classify_bytes: ByteSize = ByteSize(32_000_000)
    max_ranked_labels: PositiveInt = 1_000_000
    max_upload_bytes: ByteSize = ByteSize(1_000_000_000)
    max_model_labels: int = Field(MOST_LABELS, ge=2, le=MOST_LABELS)
    max_training_memory: ByteSize | None = None
    max_threads: int | None = Field(None, ge=1, le=1024)
    max_time_budget: PositiveFloat = 3600
    max_queued_jobs: PositiveInt = 100
    max_job_seconds: PositiveFloat = 6 * 3600
    max_loaded_models: PositiveInt = 32
    max_loaded_bytes: ByteSize = ByteSize(4_000_000_000)
    max_metric_labels: int = Field(200, ge=0)
    lease_seconds: float = Field(30, ge=1)
    max_job_memory: ByteSize | None = None

    keep_versions: PositiveInt | None = None
    keep_jobs_seconds: float = Field(7 * 24 * 3600, ge=1)
    keep_unused_seconds: float = Field(600, ge=1)

    @property
    def keyed(self) -> bool:
        return self.api_key is not None or self.classify_key is not None

    @property
    def encoder_names(self) -> list[str]:
        return [name.strip() for name in self.encoders.split(",") if name.strip()]

    def embedded_in(self, folder: Path) -> Self:
        return self.model_copy(update={"data": folder, "database_url": None, "store_url": None})

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Read the environment, overridden by the flags that are not None."""
        try:
            settings = cls(**{name: flag for name, flag in flags.items() if flag is not None})
        except ValidationError as failure:
            error = failure.errors()[0]
            name = str(error["loc"][0])
            source = variable(name) if flags.get(name) is None else f"--{name}"
            raise OptionError(f"{source} cannot be {error['input']!r}: {error['msg']}.") from None
        _check_keys(settings)
        _check_sharing(settings)
        if not (settings.keyed or settings.no_auth or _is_loopback(settings.host)):
            raise OptionError(
                f"Anyone who can reach {settings.host!r} could train and delete models. Set "
                f"{variable('api_key')}, or pass --no-auth if something else guards the port."
            )
        return settings


def variable(setting: str) -> str:
    return _PREFIX + setting.upper()


def _check_keys(settings: Settings) -> None:
    """Done by hand, because pydantic's errors quote their input."""
    given = {"api_key": settings.api_key, "classify_key": settings.classify_key}
    keys = {name: key.get_secret_value().strip() for name, key in given.items() if key is not None}
    for name, key in keys.items():
        if not (key and key.isascii() and key.isprintable()):
            raise OptionError(f"{variable(name)} cannot be sent in a header. Use visible ASCII.")
    if len(set(keys.values())) < len(keys):
        raise OptionError(
            f"{variable('classify_key')} equals {variable('api_key')}, so it would open "
            "everything. Choose another."
        )


def _check_sharing(settings: Settings) -> None:
    if (settings.database_url is None) != (settings.store_url is None):
        raise OptionError(
            f"Set both {variable('database_url')} and {variable('store_url')}, or neither. The "
            "database names the files in the store, so replicas must share both."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
