"""The public surface as a tree of names, in which a list holds leaves.

A later tree keeps the promise if it has every branch of an earlier one, and requires no more.
"""

import csv
import dataclasses
import inspect
import json
import typing
from functools import cached_property
from importlib import import_module

import typer
import yaml
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

import textcat
from tests.promises import corpus, openapi
from tests.promises.openapi import REQUIRED
from tests.service.harness import DOCUMENTS, Server
from textcat.options.catalogue import catalogue
from textcat_service.cli import app
from textcat_service.settings import Settings, variable

_PUBLIC_MODULES = "textcat", "textcat.dask", "textcat.sklearn"
_BUILT_BY_USERS = "Corpus", "TextClassifier", "Vectorizer"


def keep(path, scratch):
    text = yaml.safe_dump(describe(scratch), default_flow_style=None, sort_keys=False, width=100)
    path.write_bytes(text.encode())


def describe(scratch):
    with Server(scratch, "--no-jobs", embedded=True) as server:
        http = openapi.describe(server.http.get("/openapi.json").json())
        metrics = _metrics(server)
    group = typer.main.get_command(app)
    commands = {"textcat": group} | {f"textcat {k}": v for k, v in group.commands.items()}
    return {
        "python": _python(),
        "options": _options(),
        "commands": {name: dict(_flags(command)) for name, command in commands.items()},
        "output": _output(scratch),
        "settings": {variable(k): _choices(v.annotation) for k, v in Settings.model_fields.items()},
        "metrics": metrics,
        **http,
    }


def breaches(promised, offered, place=""):
    promised, offered = _branches(promised), _branches(offered)
    for name, branch in promised.items():
        if name in offered:
            yield from breaches(branch, offered[name], f"{place}{name} > ")
        elif name != REQUIRED:
            yield f"{place}{name} is gone"
    for name, branch in offered.items():
        if REQUIRED in branch and REQUIRED not in promised.get(name, ()):
            yield f"{place}{name} is newly required"


def signature(function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return dict(_parameter(parameter, at) for at, parameter in enumerate(parameters, 1))


def _branches(tree):
    return tree if isinstance(tree, dict) else {leaf: [] for leaf in tree}


def _parameter(parameter, position):
    kind = parameter.kind
    if kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "*" if kind == parameter.VAR_POSITIONAL else "**", []
    facts = [f"position {position}"] * (kind != parameter.KEYWORD_ONLY)
    facts += ["keyword"] * (kind != parameter.POSITIONAL_ONLY)
    return parameter.name, facts + [REQUIRED] * (parameter.default is parameter.empty)


def _python():
    names, results = {}, {}
    for module in map(import_module, _PUBLIC_MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            describe = _class if inspect.isclass(value) else _function
            names[f"{module.__name__}.{name}"] = describe(value, results)
    exported = {name.rpartition(".")[2] for name in names}
    return names | {"results": {name: results[name] for name in sorted(results.keys() - exported)}}


def _function(function, results):
    _collect(function.__annotations__.get("return"), results)
    return signature(function)


def _class(cls, results):
    if issubclass(cls, Exception):
        return [f"subclass of {base.__name__}" for base in cls.__mro__[1:-2]]
    members = {"()": signature(cls)} if cls.__name__ in _BUILT_BY_USERS else {}
    for owner in (base for base in cls.__mro__ if base.__module__.startswith("textcat")):
        for name, hint in inspect.get_annotations(owner).items():
            if not name.startswith("_"):
                _collect(hint, results)
                members[name] = _choices(hint)
        for name, member in vars(owner).items():
            if name.startswith("_") and name not in ("__len__", "__iter__", "__getitem__"):
                continue
            if inspect.isfunction(method := inspect.unwrap(member)):
                members[f"{name}()"] = _function(method, results)
            elif isinstance(member, property | cached_property):
                members[name] = []
    return members if any(members.values()) else list(members)


def _collect(hint, results):
    """Add the dataclasses that a type mentions, and those that they mention."""
    if dataclasses.is_dataclass(hint) and hint.__name__ not in results:
        results[hint.__name__] = _class(hint, results)
    for argument in (*typing.get_args(hint), *getattr(hint, "__orig_bases__", ())):
        _collect(argument, results)


def _choices(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [choice for argument in typing.get_args(hint) for choice in _choices(argument)]


def _options():
    return {
        option.name: {
            method: [*meaning.choices, *["a number"] * meaning.takes_numbers]
            for meaning in option.meanings
            for method in meaning.methods or ["any method"]
        }
        for option in catalogue()
    }


def _flags(command):
    position = 0
    for parameter in command.params:
        facts = [REQUIRED] * parameter.required
        facts += ["many"] * (parameter.multiple or parameter.nargs == -1)
        if parameter.param_type_name == "argument":
            yield f"argument {(position := position + 1)}", facts
        else:
            name, *others = sorted([*parameter.opts, *parameter.secondary_opts])
            yield name, [*others, "switch" if parameter.is_flag else "value", *facts]


def _output(folder):
    """The fields that commands write, where they are not simply a result's."""
    model, scored = folder / "sample.textcat", folder / "scored.csv"
    commands = {
        "train --json": [corpus.SAMPLE, "--output", model, "--max-terms", 200],
        "inspect --json": [model],
        "classify --json --input": [corpus.SAMPLE, "--output", scored, model],
    }
    fields = {}
    for command, arguments in commands.items():
        words = [*command.split(), *map(str, arguments)]
        fields[command] = list(json.loads(CliRunner().invoke(app, words).stdout))
    header = next(csv.reader(scored.read_text(encoding="utf-8-sig").splitlines()))
    return fields | {"a scored file": header}


def _metrics(server):
    """A metric shows its labels only once it has counted something."""
    path = server.folder / "model.textcat"
    textcat.train(["refund my fee", "parcel is late"], ["billing", "shipping"]).save(path)
    server.put_model("model", path.read_bytes()).raise_for_status()
    server.classify(model="model", texts=["refund", ""]).raise_for_status()
    server.train("queued", DOCUMENTS, wait=0).raise_for_status()
    return {
        family.name: [family.type, *sorted({name for s in family.samples for name in s.labels})]
        for family in text_string_to_metric_families(server.http.get("/metrics").text)
    }
