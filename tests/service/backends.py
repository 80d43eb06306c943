"""Real PostgreSQL and S3 servers on loopback, for the service to keep its data in.

    python -m tests.service.backends COMMAND...

runs a command with both started. Each `Server` of the tests then gets a database and a prefix of
its own there, in place of its data folder. It needs PostgreSQL's programs, and SeaweedFS's `weed`.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

DATABASE_VARIABLE, STORE_VARIABLE = "TEST_DATABASE_URL", "TEST_STORE_URL"
ARE_RUNNING = DATABASE_VARIABLE in os.environ
ABSENT = "needs PostgreSQL and an S3 server: see tests/service/backends.py"

_PATIENCE = 300


def fresh_settings(database_url=None):
    """An empty database and an unused prefix. The store's address and keys are inherited."""
    import psycopg

    name, url = f"test_{uuid.uuid4().hex}", database_url or os.environ[DATABASE_VARIABLE]
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    server = url.rpartition("/")[0]
    return {"database_url": f"{server}/{name}", "store_url": f"{os.environ[STORE_VARIABLE]}/{name}"}


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


class _Backend:
    """It keeps its ports and its data from `stop` to the next `start`."""

    stop_signal = signal.SIGTERM
    user = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="textcat-test-"))
        self._prepare()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self._command(), cwd=self.folder, stdout=output, stderr=output, user=self.user
            )
        deadline = time.monotonic() + _PATIENCE
        while not self._is_ready():
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(_PATIENCE)

    @contextmanager
    def stopped(self):
        """It refuses connections."""
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def paused(self):
        """It takes connections, and never answers."""
        main = psutil.Process(self.process.pid)
        main.suspend()
        with ExitStack() as stack:
            stack.callback(main.resume)
            for child in main.children():
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
                    stack.callback(child.resume)
            yield


class Postgres(_Backend):
    stop_signal = signal.SIGINT  # ends every session, where SIGTERM would wait for them
    password = "pg-s3cret"

    def _prepare(self):
        (self.port,) = free_ports(1)
        self.url = f"postgresql://textcat:{self.password}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # as which PostgreSQL refuses to run
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        # As on most real servers, text does not sort by its bytes.
        options = "--locale-provider=icu --icu-locale=en --encoding=UTF8 --locale=C --no-sync"
        account = "--username=textcat --pwfile=password --auth=scram-sha-256"
        command = [_postgres_program("initdb"), "data", *options.split(), *account.split()]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def _command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [_postgres_program("postgres"), "-D", "data", "-N", "300", *address]

    def _is_ready(self):
        command = [_postgres_program("pg_isready"), "--quiet", "--dbname", self.url]
        return subprocess.run(command, check=False).returncode == 0


class Seaweed(_Backend):
    # An orderly stop takes it half a minute. On Windows, which has no SIGKILL, SIGTERM kills.
    stop_signal = getattr(signal, "SIGKILL", signal.SIGTERM)
    url = "s3://textcat"

    def _prepare(self):
        names = [f"{part}.port{kind}" for part in _SEAWEED_PARTS for kind in ("", ".grpc")]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        # With keys given, no client goes looking for others.
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "textcat",
            "AWS_SECRET_ACCESS_KEY": "s3-s3cret",
        }
        keys = [{"accessKey": "textcat", "secretKey": "s3-s3cret"}]
        identity = {"name": "textcat", "credentials": keys, "actions": ["Admin", "Read", "Write"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def _command(self):
        flags = {
            **self._ports,
            **dict.fromkeys(["ip", "ip.bind", "s3.ip.bind"], "127.0.0.1"),
            "dir": self.folder,
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 20,
            "volume.preStopSeconds": 0,
        }
        return ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]

    def _is_ready(self):
        # Writing through the filer makes the bucket, and shows that a volume is there.
        bucket = f"http://127.0.0.1:{self._ports['filer.port']}/buckets/textcat"
        with suppress(httpx.TransportError), httpx.Client(trust_env=False) as client:
            client.get(self.environment["AWS_ENDPOINT_URL"])
            return client.put(f"{bucket}/ready", content=b"ready").is_success
        return False


_SEAWEED_PARTS = "master", "volume", "filer", "s3"


def _postgres_program(name):
    """Debian keeps them off the path."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return installed[-1] if installed else name


def main():
    with Postgres() as database, Seaweed() as store:
        addresses = {DATABASE_VARIABLE: database.url, STORE_VARIABLE: store.url}
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
        return subprocess.call(sys.argv[1:], env=inherited | store.environment | addresses)


if __name__ == "__main__":
    sys.exit(main())
