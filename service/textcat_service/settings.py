"""What an operator can set. Each field is also an environment variable, `TEXTCAT_<NAME>`."""

import ipaddress
from pathlib import Path
from typing import Any, Self

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from textcat.errors import OptionError

_PREFIX = "TEXTCAT_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = 1
    data: Path = Path("textcat-data")
    default_model: str | None = None
    api_key: SecretStr | None = None
    no_auth: bool = False

    max_text_characters: PositiveInt = 5_000_000
    max_classify_texts: PositiveInt = 10_000
    max_classify_bytes: ByteSize = ByteSize(32_000_000)
    max_ranked_labels: PositiveInt = 1_000_000
    max_upload_bytes: ByteSize = ByteSize(1_000_000_000)
    max_queued_jobs: PositiveInt = 100
    max_job_seconds: PositiveFloat = 6 * 3600
    max_loaded_models: PositiveInt = 32
    lease_seconds: float = Field(30, ge=1)
    max_job_memory: ByteSize | None = None

    keep_versions: PositiveInt | None = None
    keep_jobs_seconds: float = Field(7 * 24 * 3600, ge=1)
    keep_unused_seconds: float = Field(600, ge=1)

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
        if not (settings.api_key or settings.no_auth or _is_loopback(settings.host)):
            raise OptionError(
                f"Anyone who can reach {settings.host!r} could train and delete models. Set "
                f"{variable('api_key')}, or pass --no-auth if something else guards the port."
            )
        return settings


def variable(setting: str) -> str:
    return _PREFIX + setting.upper()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
