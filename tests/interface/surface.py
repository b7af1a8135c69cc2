"""The public interface, as a line for each fact that a program may rely on."""

import inspect
import tomllib
from dataclasses import fields, is_dataclass
from importlib import import_module
from importlib.metadata import distribution
from typing import get_args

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

MODULES = [
    "spanwise",
    "spanwise.crf",
    "spanwise.integrations.datasets",
    "spanwise.integrations.spark",
    "spanwise.jieba",
    "spanwise.jieba.posseg",
]
_PROTOCOLS = ("__call__", "__len__")


def surface():
    return sorted({*_python(), *_command("spanwise", typer.main.get_command(app)), *_rest()})


def _python():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing, name = getattr(module, name), f"{module.__name__}.{name}"
            describe = _class if inspect.isclass(thing) else _function
            yield from describe(name, thing) if callable(thing) else [name]
    yield from _function("spacy component", spacy.make_component)
    yield from _function("spacy tokenizer", spacy.make_tokenizer)


def _class(name, cls):
    yield name
    own = [base for base in cls.__mro__ if base.__module__.startswith("spanwise")]
    parents = [*own[1:], *cls.__bases__]
    yield from (f"{name} is a {base.__name__}" for base in parents if base is not object)
    if inspect.isfunction(cls.__init__) and cls is not spanwise.Model:  # `load` makes that
        yield from _function(name, cls.__init__)
    if is_dataclass(cls):
        yield from (f"{name}.{field.name}" for field in fields(cls))
    for key in {key for base in own for key in vars(base)}:
        if not key.startswith("_") or key in _PROTOCOLS:
            member = getattr(cls, key)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            yield from _function(f"{name}.{key}", member) if is_method else [f"{name}.{key}"]


def _function(name, function):
    yield name
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, each in enumerate(parameters, 1):
        star = "**" * (each.kind is each.VAR_KEYWORD)
        default = "" if each.default is each.empty else f"={each.default!r}"
        where = f", in place {place}" * (each.kind is each.POSITIONAL_OR_KEYWORD)
        yield f"{name}({star}{each.name}{default}){where}"


def _command(name, command):
    yield f"$ {name}"
    for each in command.params:
        is_option = each.param_type_name == "option"
        for flag in [*each.opts, *each.secondary_opts] if is_option else [f"<{each.name}>"]:
            value = "" if getattr(each, "is_flag", not is_option) else " VALUE"
            many = " ..." * (each.multiple or each.nargs == -1)
            default = "required" if each.required else f"default {each.default}"
            yield f"$ {name} {flag}{value}{many}, {default}"
        if each.envvar:
            yield f"$ {name} reads {each.envvar}"
    for key, child in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {key}", child)


def _rest():
    yield from (f"format {name}" for name in FORMATS)
    yield from (f"setting {name}" for name in config.TrainConfig.model_fields)
    choices = {"units": config.Units, "head": config.Head, "loss": config.Loss}
    choices["preset"] = config.Preset
    for name, kind in (choices | {"span_features": config.SpanFeature}).items():
        yield from (f"setting {name} = {value}" for value in get_args(kind))
    package = distribution("spanwise")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    yield from (f"extra {name}" for name in project["optional-dependencies"])
    yield from (f"entry point {each.group} {each.name}" for each in package.entry_points)
    yield from (f"SemiCRFLayer stores {key}" for key in SemiCRFLayer(1, 1, 1).state_dict())
    for name in ("assistant", "en", "zh"):
        model = spanwise.load(name)
        yield from (f"model {name} says {each}" for each in [*model.labels, *model.intents])
    document = create_app(model, "zh", Limits(), None, None).openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield from (
                f"{method.upper()} {path} answers {code}" for code in operation["responses"]
            )
    for name, schema in document["components"]["schemas"].items():
        for key in schema["properties"]:
            yield f"HTTP {name}.{key}{', required' * (key in schema.get('required', ()))}"


if __name__ == "__main__":
    print(*surface(), sep="\n")
