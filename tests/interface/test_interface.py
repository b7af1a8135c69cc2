"""A program that follows the user docs keeps working. promised.txt lists what they show."""

import inspect
import re
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import pytest
import typer.main

import spanwise
from spanwise import config
from spanwise.cli import app
from spanwise.crf import SemiCRFLayer
from spanwise.formats.catalogue import FORMATS
from spanwise.integrations import spacy
from spanwise.server.app import create_app
from spanwise.server.limits import Limits
from tests.data import ROOT

LINES = Path(__file__).with_name("promised.txt").read_text("utf-8").splitlines()
CALLS = [call.groups() for line in LINES if (call := re.fullmatch(r"([\w.]+)\((.*)\)", line))]
LISTS = [line.split(": ") for line in LINES if ": " in line and not line.startswith("#")]


@cache
def openapi():
    return create_app(spanwise.load("zh"), "zh", Limits(), None, None).openapi()


def choices(kind):
    """The strings that a type allows, however deep its ``Literal`` lies."""
    return (
        [kind] if isinstance(kind, str) else [c for each in get_args(kind) for c in choices(each)]
    )


def offered(subject):
    """The words that the code offers today for the subject of a line of promised.txt."""
    match subject.split():
        case ["$", "spanwise", *names]:
            command = typer.main.get_command(app)
            for name in names:
                command = command.commands[name]
            flags = [flag for each in command.params for flag in each.opts + each.secondary_opts]
            return [*flags, *getattr(command, "commands", ())]
        case ["settings"]:
            return config.TrainConfig.model_fields
        case ["setting", name]:
            return choices(config.TrainConfig.model_fields[name].annotation)
        case ["formats"]:
            return FORMATS
        case ["extras"]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
            return project["optional-dependencies"]
        case ["spacy", factory]:
            return inspect.signature(getattr(spacy, f"make_{factory}")).parameters
        case ["routes"]:
            return openapi()["paths"]
        case ["HTTP", schema]:
            return openapi()["components"]["schemas"][schema]["properties"]
        case ["SemiCRFLayer", "state"]:
            return SemiCRFLayer(1, 1, 1).state_dict()
    thing = resolve_name(subject)
    return [*dir(thing), *getattr(thing, "__dataclass_fields__", ())]


def test_every_line_is_understood():
    assert len(CALLS) + len(LISTS) == sum(bool(line) and line[0] != "#" for line in LINES)


@pytest.mark.parametrize(("subject", "words"), LISTS, ids=[subject for subject, _ in LISTS])
def test_promised_names_exist(subject, words):
    assert set(words.split()) - set(offered(subject)) == set()


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
def test_promised_calls_are_accepted(name, arguments):
    placed, _, named = (re.findall(r"\w+", part) for part in arguments.partition("*"))
    parameters = inspect.signature(resolve_name(name)).parameters
    today = [each for each in parameters.values() if each.name != "self"]
    in_place = [each.name for each in today if each.kind is each.POSITIONAL_OR_KEYWORD]
    required = {
        each.name
        for each in today
        if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    assert in_place[: len(placed)] == placed
    assert set(named) - set(parameters) == set()
    assert required - {*placed, *named} == set()


def test_errors_can_be_caught_as_the_api_page_says():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+(?:Error|Warning))` \| `(\w+)` \|", page, re.MULTILINE)
    assert rows
    for name, base in rows:
        assert base in [each.__name__ for each in getattr(spanwise, name).__mro__]


@pytest.mark.parametrize("module", ["", ".crf", ".jieba", ".jieba.analyse", ".jieba.posseg"])
def test_every_exported_name_is_on_the_api_page(module):
    documented = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text("utf-8")))
    assert set(import_module(f"spanwise{module}").__all__) - documented == set()
