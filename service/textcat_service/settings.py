"""What an operator can set. Each field is also an environment variable, `TEXTCAT_<NAME>`.

The descriptions become the manual's tables: `max_` fields are limits, and `keep_` ones retention.
"""

import ipaddress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from textcat import OptionError
from textcat.hosting import LONGEST_TEXT, MOST_LABELS

_PREFIX = "TEXTCAT_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on.")
    workers: PositiveInt = Field(1, description="How many processes answer requests.")
    data: Path = Field(Path("textcat-data"), description="The data folder.")
    database_url: SecretStr | None = Field(
        None, description="PostgreSQL, for replicas, as in `postgresql://user:password@host/name`."
    )
    store_url: SecretStr | None = Field(
        None, description="The replicas' object store, as in `s3://bucket/prefix`."
    )
    default_model: str | None = Field(None, description="Answers the requests that name no model.")
    encoders: str = Field("", description="The encoders that models may use, with commas between.")
    api_key: SecretStr | None = Field(None, description="The key to everything.")
    classify_key: SecretStr | None = Field(None, description="The key to classifying only.")
    no_auth: bool = Field(False, description="Allows any address without a key.")
    no_jobs: bool = Field(False, description="Leaves all jobs to `textcat worker`.")
    allowed_hosts: str = Field(
        "", description="Names that a server with no key answers to, with commas between."
    )
    root_path: str = Field(
        "",
        pattern=r"^(/[A-Za-z0-9._~-]+)*/?$",
        description="The path prefix behind a proxy, as in `/textcat`.",
    )
    trusted_proxies: str = Field(
        "127.0.0.1,::1", description="Addresses or networks whose `X-Forwarded-For` is believed."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`debug`, `info`, `warning` or `error`."
    )
    # Load balancers commonly reuse a connection for 60 seconds, and get a 502 if we close it first.
    keep_alive_seconds: PositiveInt = Field(
        75, description="How long an idle connection stays open. Keep it above a load balancer's."
    )
    stop_delay_seconds: float = Field(
        0, ge=0, le=3600, description="How long a stopping server still takes requests."
    )
    # Docker waits ten seconds before it kills, and a running job has yet to be handed back.
    drain_seconds: PositiveInt = Field(
        5, description="How long a stopping server then waits for those that it has."
    )

    max_text_characters: int = Field(
        LONGEST_TEXT,
        ge=1,
        le=LONGEST_TEXT,
        description="One text; 422 beyond it. It can only be lowered.",
    )
    max_classify_texts: PositiveInt = Field(
        10_000, description="Texts in one request to classify; 422 beyond it."
    )
    max_classify_bytes: ByteSize = Field(
        ByteSize(32_000_000), description="The body of a request to classify; 413 beyond it."
    )
    max_bytes_in_flight: ByteSize = Field(
        ByteSize(64_000_000),
        description="The bodies of large requests to classify that a process holds at once, and "
        "likewise their replies. The rest wait, and get 429 after 30 seconds. One always fits.",
    )
    max_ranked_labels: PositiveInt = Field(
        1_000_000, description="Texts × `top_k` in one reply; 422 beyond it."
    )
    max_upload_bytes: ByteSize = Field(
        ByteSize(1_000_000_000),
        description="One upload, and each of its files once unpacked; 413 beyond it.",
    )
    max_model_labels: int = Field(
        MOST_LABELS,
        ge=2,
        le=MOST_LABELS,
        description="Labels in a model; 422 beyond it. It can only be lowered.",
    )
    max_threads: int | None = Field(
        None,
        ge=1,
        le=1024,
        description="Threads for one job or one batch; a higher `threads` is lowered. If unset, "
        "the cores available.",
    )
    max_time_budget: PositiveFloat = Field(
        3600, description="The option `time_budget`; 422 beyond it."
    )
    max_queued_jobs: PositiveInt = Field(100, description="Jobs waiting; 429 beyond it.")
    max_job_seconds: PositiveFloat = Field(
        6 * 3600, description="One job's running time. It fails beyond it."
    )
    max_loaded_models: PositiveInt = Field(
        32,
        description="Versions that each process keeps loaded. The one used longest ago is dropped.",
    )
    max_loaded_bytes: ByteSize = Field(
        ByteSize(4_000_000_000),
        description="The total size of those versions' files. One model always fits.",
    )
    max_metric_labels: int = Field(
        200,
        ge=0,
        description="A model's labels that have their own series, in sorted order. The rest count"
        " as `__other__`.",
    )
    lease_seconds: float = Field(
        30, ge=1, description="How long a killed server's or worker's job waits to start again."
    )
    max_job_memory: ByteSize | None = Field(
        None,
        description="A job fails beyond it: by the estimate made before each large step, or by its"
        " process's resident memory, checked twenty times a second. It also fails just before"
        " the machine's or the container's memory runs out.",
    )

    keep_versions: PositiveInt | None = Field(
        None,
        description="This many of each model's newest versions, and its active one; if unset, "
        "all. A request that pins a pruned version gets 404.",
    )
    keep_jobs_seconds: float = Field(
        7 * 24 * 3600,
        ge=1,
        description="A finished job with its result and file, and an `Idempotency-Key`.",
    )
    keep_unused_seconds: float = Field(
        600,
        ge=1,
        description="A blob that nothing needs, counted from when it was written. Keep it well "
        "above the time that a commit can take.",
    )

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
    """Raise if the keys are unusable or equal. pydantic's errors would quote them."""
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
