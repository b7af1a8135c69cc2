"""Training settings, and the TOML files that hold them."""

import difflib
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from spanwise.errors import ConfigError

Units = Literal["words", "characters"]
Boundaries = Literal["sentences", "lines", "paragraphs", "none"]
Head = Literal["span", "joint", "softmax", "bio-crf"]
PresetName = Literal["tuned", "paper"]
Loss = Literal["perceptron", "margin", "likelihood", "softmax-margin"]
SpanFeature = Literal["endpoints", "subtraction", "attention", "rnn"]

UNCALIBRATED_LOSSES = ("perceptron", "margin")
"""The losses that do not train a span's score as a probability."""

_Count = Annotated[int, Field(ge=1)]
_Dilation = Annotated[int, Field(ge=1, le=64)]
_Rate = Annotated[float, Field(gt=0)]
_Fraction = Annotated[float, Field(ge=0, lt=1)]
_Name = Annotated[str, Field(pattern=r"\S")]
_Path = Annotated[str, BeforeValidator(lambda path: str(path) if isinstance(path, Path) else path)]
_STRICT = ConfigDict(
    extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
)


class Spec(BaseModel):
    """A part of the description that a model's folder stores."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class CorpusConfig(BaseModel):
    """The settings of one corpus. The last five say how to read it, as the flags do."""

    model_config = _STRICT

    weight: Annotated[float, Field(gt=0, le=1000)] = 1.0
    rename: dict[_Name, _Name | list[_Name]] = {}
    partial: bool = False
    dev: _Path | None = None
    format: str | None = None
    encoding: str | None = None
    column: int | str | None = None
    entities: _Path | None = None
    dev_entities: _Path | None = None


class TrainConfig(BaseModel):
    """Every training setting. One left at ``None`` is chosen from the data."""

    model_config = _STRICT

    corpora: dict[str, CorpusConfig] | None = None
    preset: PresetName | None = None

    # What the network sees.
    encoder: str | None = None
    init: str | None = None
    units: Units | None = None
    simplify: bool | None = None
    lexicon: str | None = None
    min_count: _Count | None = None
    window: Annotated[int, Field(ge=8)] | None = None
    embedding_size: _Count | None = None
    encoder_size: Annotated[int, Field(ge=2, multiple_of=2)] | None = None
    dilations: Annotated[list[_Dilation], Field(min_length=1)] | None = None
    layout: bool | None = None

    # What it predicts.
    head: Head | None = None
    labelled: bool = True
    nested: bool | None = None
    compounds: bool = False
    intent: bool = True
    label_correlation: bool | None = None
    unit_scores: bool | None = None
    max_width: Annotated[int, Field(ge=1, le=512)] | Literal["none"] | None = None
    span_features: list[SpanFeature] | None = None
    hidden_size: _Count | None = None
    gate: Annotated[float, Field(gt=0, le=0.1)] | None = None
    height: Annotated[int, Field(ge=0, le=6)] | None = None
    pruning: Annotated[float, Field(gt=0, le=1)] | None = None

    # How it learns.
    loss: Loss | None = None
    epochs: _Count | None = None
    batch_size: _Count | None = None
    learning_rate: _Rate | None = None
    head_learning_rate: _Rate | None = None
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    warmup: _Fraction = 0.1
    dropout: _Fraction | None = None
    max_gradient_norm: _Rate = 1.0
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    # Where it runs, and what the model's card says.
    precision: Literal["bf16", "float32"] | None = None
    device: str | None = None
    threads: _Count | None = None
    checkpoint_minutes: Annotated[float, Field(ge=0)] = 10.0
    data_credit: str | None = None
    licence: str | None = None


def load_config(path: str | PathLike[str] | None, overrides: Mapping[str, Any]) -> TrainConfig:
    """Combine a TOML file, if there is one, with the settings that take precedence over it."""
    settings: dict[str, Any] = {}
    if path is not None:
        try:
            settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            cause = f"{path} is not UTF-8, as TOML must be whatever --encoding says of the data"
            raise ConfigError(f"{cause}. Save it as UTF-8.") from None
        except RecursionError:
            raise ConfigError(f"{path} is nested too deeply. Give plain settings.") from None
        except ValueError as error:
            raise ConfigError(f"{path} is not valid TOML: {error}.") from None
        _validate(settings, f"{path}: ")
    for key, value in overrides.items():
        if value is not None or key not in TrainConfig.model_fields:
            settings[key] = str(value) if isinstance(value, PathLike) else value
    return _validate(settings, "")


def _validate(settings: dict[str, Any], place: str) -> TrainConfig:
    try:
        return TrainConfig.model_validate(settings)
    except ValidationError as error:
        faults = error.errors()
        kind: type[BaseModel] = TrainConfig
        key, *rest = map(str, faults[0]["loc"])
        if key == "corpora" and len(rest) > 1:
            kind, settings, place = CorpusConfig, settings[key][rest[0]], f"{place}{rest[0]}: "
            key, faults = rest[1], faults[:1]
        if key not in kind.model_fields:
            raise ConfigError(f"{place}unknown setting {key!r}. {_suggestion(key, kind)}") from None
        reasons = " or ".join(fault["msg"] for fault in faults if key in fault["loc"])
        raise ConfigError(f"{place}{key} = {settings[key]!r} is not allowed. {reasons}.") from None


def _suggestion(key: str, kind: type[BaseModel]) -> str:
    if close := difflib.get_close_matches(key, kind.model_fields, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"The settings are: {', '.join(kind.model_fields)}."
