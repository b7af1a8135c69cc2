"""Settle the settings that the user left open, from the data and from the model to start with."""

import math
from collections.abc import Sequence
from typing import Any

from spanwise.architecture import Architecture
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.text.partial import scope_of
from spanwise.text.units import choose_units, sample_texts, script_share

OWN_ENCODERS = ("compact", "lattice")
_FIXED_BY_INIT = ("encoder", "units", "simplify", "lexicon", "embedding_size", "encoder_size")
_ONLY_FOR = {
    "loss": ("span",),
    "label_correlation": ("span",),
    "unit_scores": ("span",),
    "gate": ("span",),
    "span_features": ("span", "joint"),
    "hidden_size": ("span", "joint"),
    "height": ("joint",),
    "pruning": ("joint",),
}
_OF_ENCODER: dict[str, dict[str, Any]] = {
    "transformer": {"hidden_size": 300, "dropout": 0.2, "batch_size": 16},
    "compact": {"hidden_size": 64, "dropout": 0.2, "batch_size": 16},
    "lattice": {"hidden_size": 128, "dropout": 0.5, "batch_size": 32},
}
_OF_ENCODER["compact"] |= {"embedding_size": 32, "encoder_size": 96}
_OF_ENCODER["lattice"] |= {"embedding_size": 50, "encoder_size": 200}


def settle_shape(
    config: TrainConfig, docs: Sequence[Doc], earlier: Architecture | None
) -> TrainConfig:
    """Fill in what shapes the network. Settings that could have no effect are refused."""
    given = config.model_dump(exclude_none=True)
    if "height" in given:
        given.setdefault("head", "joint")
    texts = sample_texts(docs)
    settled = (_of_data(given, texts) if earlier is None else _of_model(given, earlier)) | given
    kind = settled["encoder"] if settled["encoder"] in OWN_ENCODERS else "transformer"
    _refuse_idle(given, settled["head"], kind)
    rest = _OF_ENCODER[kind] | {"loss": "softmax-margin", "label_correlation": True}
    rest["unit_scores"] = False
    if any(map(scope_of, docs)):
        rest["loss"] = "likelihood"
    if settled["head"] == "joint":
        rest |= {"height": 3, "pruning": 0.001, "hidden_size": 128, "span_features": ["attention"]}
    return TrainConfig.model_validate({"span_features": ["endpoints"]} | rest | settled)


def settle_schedule(
    config: TrainConfig, architecture: Architecture, steps_an_epoch: int
) -> TrainConfig:
    """Fill in the learning rates, and a number of epochs that suits the data's size."""
    if architecture.transformer is None:
        rate = head_rate = 3e-3
        epochs = min(max(math.ceil(6000 / steps_an_epoch), 10), 60)
    else:
        width = architecture.transformer.get("hidden_size", 768)
        rate, head_rate = 1e-4 if width < 512 else 5e-5 if width < 1024 else 2e-5, 1e-3
        epochs = min(max(math.ceil(2500 / steps_an_epoch), 3), 30)
    chosen = {"learning_rate": rate, "head_learning_rate": head_rate, "epochs": epochs}
    return TrainConfig.model_validate(chosen | config.model_dump(exclude_none=True))


def _of_data(given: dict[str, Any], texts: Sequence[str]) -> dict[str, Any]:
    chinese = script_share(texts, r"\p{Han}") > 0.3
    chinese = chinese and script_share(texts, r"\p{Hiragana}\p{Katakana}") < 0.02
    settled = {"units": choose_units(texts), "simplify": chinese, "head": "span"}
    if chinese:
        settled["encoder"] = "google-bert/bert-base-chinese"
    elif script_share(texts, "A-Za-z") < 0.995:
        settled["encoder"] = "FacebookAI/xlm-roberta-base"
    elif script_share(texts, "A-Z") > 0:
        settled["encoder"] = "FacebookAI/roberta-base"
    else:
        settled["encoder"] = "sentence-transformers/all-MiniLM-L6-v2"
    settled["lexicon"] = "jieba" if chinese and given.get("encoder") in OWN_ENCODERS else "none"
    return settled


def _of_model(given: dict[str, Any], earlier: Architecture) -> dict[str, Any]:
    stored = earlier.model_dump(exclude_none=True)
    stored["lexicon"] = earlier.lexicon or "none"
    for key in _FIXED_BY_INIT:
        if key in given and given[key] != stored.get(key):
            raise ConfigError(f"{key} comes from the model that --init names. Leave {key} out.")
    keys = ["encoder", "units", "simplify", "embedding_size", "encoder_size", "head", "dropout"]
    if given.get("head", earlier.head) == earlier.head:
        keys += _ONLY_FOR  # all but the loss are stored
    return {key: stored[key] for key in keys if key in stored}


def _refuse_idle(given: dict[str, Any], head: str, encoder: str) -> None:
    for key, heads in _ONLY_FOR.items():
        if key in given and head not in heads:
            raise ConfigError(f"{key} has no effect on the {head} head. Leave it out.")
    own = encoder in OWN_ENCODERS
    for key in ["window"] if own else ["embedding_size", "encoder_size"]:
        if key in given:
            raise ConfigError(f"{key} has no effect on a {encoder} encoder. Leave it out.")
    if not own and head not in ("span", "joint") and given.get("lexicon", "none") != "none":
        raise ConfigError(f"A transformer with the {head} head reads no lexicon. Leave it out.")
