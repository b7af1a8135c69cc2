"""Resolve the settings that the user left open, from the data and from the model to start with."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel

from spanwise.architecture import Architecture, EncoderSpec, HeadSpec, TransformerSpec
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.text.units import choose_units, sample_texts, script_share
from spanwise.training.presets import SCRATCH_ENCODERS, Preset

Settings = dict[str, Any]
"""The value of each setting that is given or chosen. A model and a checkpoint keep it on record."""

_SPECS: dict[str, type[BaseModel]] = {
    kind: spec
    for spec in (*get_args(EncoderSpec), *get_args(HeadSpec))
    for kind in get_args(spec.model_fields["kind"].annotation)
}
_FIXED_BY_INIT = ["encoder", "units", "simplify", "lexicon"]
_FIXED_BY_INIT += ["embedding_size", "encoder_size", "dilations", "layout"]
_DEFAULTS = {
    "loss": "softmax-margin",
    "label_correlation": True,
    "unit_scores": False,
    "span_features": ["endpoints"],
    "dropout": 0.2,
    "batch_size": 16,
}
_DEFAULTS_OF: dict[str, Settings] = {
    "transformer": {"hidden_size": 300},
    "compact": {"hidden_size": 64, "embedding_size": 32, "encoder_size": 96},
    "lattice": {"hidden_size": 128, "embedding_size": 50, "encoder_size": 200},
    "joint": {"height": 3, "pruning": 0.001, "hidden_size": 128, "span_features": ["attention"]},
}
_DEFAULTS_OF["lattice"] |= {"dropout": 0.5, "batch_size": 32}
_SMALL_CORPUS = 2000


class Schedule(NamedTuple):
    """How long and how fast a network learns."""

    epochs: int
    learning_rate: float
    head_learning_rate: float


def resolve(
    config: TrainConfig, docs: Sequence[Doc], earlier: Architecture | None, preset: Preset
) -> Settings:
    """Choose what shapes the network. Settings that could have no effect are refused."""
    given = config.model_dump(exclude_none=True)
    if "height" in given:
        given.setdefault("head", "joint")
    chosen = _of_data(given, sample_texts(docs)) if earlier is None else _of_model(given, earlier)
    chosen |= given | {"preset": preset.name}
    encoder, head = encoder_kind(chosen), chosen["head"]
    _refuse_inapplicable(given, head, encoder)
    if given.get("span_features") == []:
        chosen |= _of_hybrid_alone(chosen, given)
    if chosen.get("hybrid") and not chosen["unit_scores"]:
        raise ConfigError("unit_scores comes from the model that --init names. Leave it out.")
    if "hidden_size" in given and chosen.get("span_features") == []:
        del chosen["span_features"]  # the model that init names has no network of that size yet
    if chosen.get("nested"):
        chosen = _of_nested(chosen, given, any(doc.words for doc in docs))
    if preset.small_batch_size and len(docs) < _SMALL_CORPUS:
        chosen.setdefault("batch_size", preset.small_batch_size)
    if preset.continues and head == "span":
        chosen.setdefault("loss", "likelihood")  # any other would upset its probabilities
    if preset.hybrid and head == "span" and chosen.get("unit_scores", True):
        chosen = _of_hybrid(chosen)
    return _DEFAULTS | _DEFAULTS_OF[encoder] | _DEFAULTS_OF.get(head, {}) | chosen


def encoder_kind(settings: Settings) -> str:
    return settings["encoder"] if settings["encoder"] in SCRATCH_ENCODERS else "transformer"


def spec_of(kind: str, settings: Settings, **learnt: Any) -> Any:
    """Build an encoder's or a head's spec from settings, and fields ``learnt`` from the data."""
    fields = settings | learnt | {"kind": kind}
    return _SPECS[kind](**{key: fields[key] for key in _SPECS[kind].model_fields if key in fields})


def schedule_of(settings: Settings, preset: Preset, encoder: EncoderSpec, steps: int) -> Schedule:
    """The learning rates that suit the encoder, and a number of epochs of so many ``steps``."""
    if isinstance(encoder, TransformerSpec):
        width = encoder.config.get("hidden_size", 768)
        rate = preset.narrow_rate if width < 512 else 5e-5 if width < 1024 else 2e-5
        head_rate, epochs = preset.head_rate, min(math.ceil(2500 / steps), preset.most_epochs)
        epochs = max(epochs, 3, min(math.ceil(preset.fewest_steps / steps), 50))
    elif preset.continues:
        rate, head_rate, epochs = 3e-4, 2e-2, min(max(math.ceil(300 / steps), 6), 60)
    else:
        rate = head_rate = 3e-3
        epochs = min(max(math.ceil(6000 / steps), 10), 60)
    chosen = {"learning_rate": rate, "head_learning_rate": head_rate, "epochs": epochs} | settings
    return Schedule._make(chosen[key] for key in Schedule._fields)


def _of_data(given: Settings, texts: Sequence[str]) -> Settings:
    chinese = script_share(texts, r"\p{Han}") > 0.3
    chinese = chinese and script_share(texts, r"\p{Hiragana}\p{Katakana}") < 0.02
    chosen = {"units": choose_units(texts), "simplify": chinese, "head": "span"}
    if chinese:
        chosen["encoder"] = "google-bert/bert-base-chinese"
    elif script_share(texts, "A-Za-z") < 0.995:
        chosen["encoder"] = "FacebookAI/xlm-roberta-base"
    elif script_share(texts, "A-Z") > 0:
        chosen["encoder"] = "FacebookAI/roberta-base"
    else:
        chosen["encoder"] = "sentence-transformers/all-MiniLM-L6-v2"
    chosen["lexicon"] = "jieba" if chinese and given.get("encoder") in SCRATCH_ENCODERS else "none"
    return chosen


def _of_model(given: Settings, earlier: Architecture) -> Settings:
    stored = earlier.model_dump(include={"units", "simplify", "dropout"})
    stored |= earlier.encoder.model_dump(exclude={"kind", "config", "window"})
    stored |= {"encoder": earlier.encoder.kind, "head": earlier.head.kind}
    fixed = stored | {"lexicon": earlier.lexicon or "none"}
    for key in _FIXED_BY_INIT:
        if key in given and given[key] != fixed.get(key):
            raise ConfigError(f"{key} comes from the model that --init names. Leave {key} out.")
    if given.get("head", earlier.head.kind) == earlier.head.kind:
        stored |= earlier.head.model_dump(exclude={"kind", "grammar"}, exclude_defaults=True)
    return stored


def _of_hybrid(chosen: Settings) -> Settings:
    """Give the head hybrid scores, and span features only if a setting or lexicon needs them."""
    needs_network = "hidden_size" in chosen or chosen.get("lexicon", "none") != "none"
    features: Settings = {} if needs_network else {"span_features": []}
    return {"unit_scores": True, "hybrid": True} | features | chosen


def _of_hybrid_alone(chosen: Settings, given: Settings) -> Settings:
    """Without span features, the hybrid scores are all that the head has."""
    cause = "span_features = [] leaves the hybrid head alone"
    if chosen["head"] != "span" or given.get("unit_scores") is False:
        raise ConfigError(f'{cause}, which needs head = "span" and unit scores. Name a feature.')
    if "hidden_size" in given:
        raise ConfigError(f"{cause}, on which hidden_size has no effect. Leave it out.")
    if encoder_kind(chosen) == "transformer" and chosen.get("lexicon", "none") != "none":
        raise ConfigError(f"{cause}, and a transformer reads no lexicon. Leave the lexicon out.")
    return {"unit_scores": True, "hybrid": True}


def _of_nested(chosen: Settings, given: Settings, has_words: bool) -> Settings:
    """Adapt the settings to nested spans, which have no transitions and cannot pass a gate.

    Unit scores tell one long span from two short ones with the same first and last units.
    """
    if "gate" in given:
        raise ConfigError("A gate would prune the inner spans of a nested model. Leave it out.")
    if given.get("label_correlation") and not has_words:
        raise ConfigError("label_correlation has no effect on nested spans. Leave it out.")
    chosen = {"unit_scores": True} | {key: chosen[key] for key in chosen if key != "gate"}
    return chosen if has_words else chosen | {"label_correlation": False}


def _refuse_inapplicable(given: Settings, head: str, encoder: str) -> None:
    """Refuse a setting that belongs to the spec of another kind of head or encoder."""
    if "loss" in given and head != "span":
        raise ConfigError(f"loss has no effect on the {head} head. Leave it out.")
    for part, kind, specs in ("head", head, HeadSpec), ("encoder", encoder, EncoderSpec):
        for key in (key for spec in get_args(specs) for key in spec.model_fields):
            if key in given and key not in _SPECS[kind].model_fields:
                raise ConfigError(f"{key} has no effect on the {kind} {part}. Leave it out.")
    is_tagger = head not in ("span", "joint")
    if encoder == "transformer" and is_tagger and given.get("lexicon", "none") != "none":
        raise ConfigError(f"A transformer with the {head} head reads no lexicon. Leave it out.")
