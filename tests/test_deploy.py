"""The Compose file and the Kubernetes manifests against the product that they start."""

import re
from pathlib import Path, PurePosixPath

import pytest
import typer
import yaml
from fastapi.testclient import TestClient

from tests.service.harness import eventually
from textcat_service import cli
from textcat_service.app import create_app
from textcat_service.service import Service
from textcat_service.settings import Settings, variable

ROOT = Path(__file__).parent.parent
DEPLOY = ROOT / "deploy"

SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
COMPOSED = {name: service for name, service in SERVICES.items() if "build" in service}


def pod(name):
    deployment, *_ = yaml.safe_load_all((DEPLOY / "kubernetes" / f"{name}.yaml").read_text())
    return deployment["spec"]["template"]["spec"]


def container(name):
    (only,) = pod(name)["containers"]
    return only


def environment(name):
    """A Secret's values are the operator's, so they are empty here."""
    entries = container("pod")["env"] + container(name)["env"]
    return {entry["name"]: entry.get("value", "") for entry in entries}


def settings_from(variables):
    """Settings itself passes over a variable that it does not know."""
    fields = {variable(field): field for field in Settings.model_fields}
    ours = {name: value for name, value in variables.items() if name.startswith("TEXTCAT_")}
    return Settings(**{fields[name]: value for name, value in ours.items()})


PROCESSES = {
    **{name: (service["command"], service["environment"]) for name, service in COMPOSED.items()},
    **{f"{name} pod": (container(name)["args"], environment(name)) for name in ("serve", "worker")},
}


@pytest.mark.parametrize("name", PROCESSES)
def test_textcat_accepts_the_command_and_its_variables(name):
    (command, *arguments), variables = PROCESSES[name]
    typer.main.get_command(cli.app).commands[command].make_context(command, arguments)
    settings = settings_from(variables)
    assert {"database_url", "store_url"} <= settings.model_fields_set


def test_probes_are_answered_without_a_key(tmp_path):
    probes = [value for key, value in container("serve").items() if key.endswith("Probe")]
    paths = [probe["httpGet"]["path"] for probe in probes]
    paths += re.findall(r"'GET', '(.*?)'", (ROOT / "Dockerfile").read_text())
    settings = Settings(data=tmp_path, api_key="unsent", database_url=None, store_url=None)
    with TestClient(create_app(service := Service(settings, []))) as client:
        eventually(lambda: service.models.warm)
        assert [client.get(path).status_code for path in paths] == [200] * 4


@pytest.mark.parametrize("name", PROCESSES)
def test_encoders_are_downloaded_to_a_volume(name):
    image, (_, variables) = (ROOT / "Dockerfile").read_text(), PROCESSES[name]
    home = PurePosixPath((dict(re.findall(r"(\w+)=(/\S+)", image)) | variables)["HF_HOME"])
    if name in COMPOSED:
        volumes = re.findall(r"^VOLUME (\S+)", image, re.MULTILINE)
        assert "TEXTCAT_ENCODERS" in variables
    else:
        mounts = container("pod")["volumeMounts"]
        volumes = [mount["mountPath"] for mount in mounts if not mount.get("readOnly")]
    assert any(map(home.is_relative_to, volumes))


def test_a_pod_has_the_time_to_stop():
    settings = settings_from(environment("serve"))
    stopping = settings.stop_delay_seconds + settings.drain_seconds
    assert stopping < pod("pod")["terminationGracePeriodSeconds"]


def test_secrets_have_no_defaults():
    secrets = [
        value
        for service in SERVICES.values()
        for name, value in service["environment"].items()
        if name.endswith(("PASSWORD", "_KEY"))
    ]
    assert secrets
    assert all(re.fullmatch(r"\$\{\w+:(\?.+|-)\}", secret) for secret in secrets)
