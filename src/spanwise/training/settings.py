"""Resolve the settings that the user left open, from the data and from the model to start with."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, Field

from spanwise.architecture import Architecture, EncoderSpec, HeadSpec, TransformerSpec
from spanwise.config import Head, Loss, PresetName, SpanFeature, TrainConfig, Units
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.text.partial import scope_of
from spanwise.text.units import choose_units, sample_texts, script_share
from spanwise.training.presets import SCRATCH_ENCODERS, Preset

_Chosen = dict[str, Any]
"""Some settings by name, while ``resolve`` is still at work on them."""

_SPECS: dict[str, type[BaseModel]] = {
    kind: spec
    for spec in (*get_args(EncoderSpec), *get_args(HeadSpec))
    for kind in get_args(spec.model_fields["kind"].annotation)
}
_FIXED_BY_INIT = ["encoder", "units", "simplify", "lexicon"]
_FIXED_BY_INIT += ["embedding_size", "encoder_size", "dilations", "layout"]
_DEFAULTS_OF: dict[str, _Chosen] = {
    "transformer": {"hidden_size": 300},
    "compact": {"hidden_size": 64, "embedding_size": 32, "encoder_size": 96},
    "lattice": {"hidden_size": 128, "embedding_size": 50, "encoder_size": 200},
    "joint": {"height": 3, "pruning": 0.001, "hidden_size": 128, "span_features": ["attention"]},
}
_DEFAULTS_OF["lattice"] |= {"dropout": 0.5, "batch_size": 32}
_SMALL_CORPUS = 2000


class Settings(TrainConfig):
    """The settings of a run, which ``resolve`` makes once. The defaults here suit every network.

    One that is still ``None`` is off, does not apply to this network, or belongs to the
    ``Schedule``, which needs the number of steps.
    """

    preset: PresetName
    encoder: str
    units: Units
    simplify: bool
    head: Head
    loss: Loss = "softmax-margin"
    label_correlation: bool = True
    unit_scores: bool = False
    span_features: list[SpanFeature] = Field(default=["endpoints"])
    dropout: float = 0.2
    batch_size: int = 16

    # These fields of the specs come from the preset or from ``init``, and no user gives them.
    hybrid: bool | None = None
    pooled: bool | None = None
    cases: bool | None = None
    causal: bool | None = None

    def spec(self, kind: str, **learnt: Any) -> Any:
        """An encoder's or a head's spec, with the fields that are ``learnt`` from the data."""
        own = self.model_dump(include=set(_SPECS[kind].model_fields), exclude_none=True)
        return _SPECS[kind](**own | learnt | {"kind": kind})

    def record(self, schedule: "Schedule") -> dict[str, Any]:
        """Every setting as a plain value, as a model and a checkpoint keep them."""
        given = self.model_dump(exclude_none=True)
        return dict.fromkeys(TrainConfig.model_fields) | given | schedule._asdict()


class Schedule(NamedTuple):
    """How long and how fast a network learns."""

    epochs: int
    learning_rate: float
    head_learning_rate: float


def resolve(
    config: TrainConfig,
    docs: Sequence[Doc],
    earlier: Architecture | None,
    preset: Preset,
    resumed_loss: Loss | None = None,
) -> Settings:
    """Choose what was left open. Settings that could have no effect are refused.

    ``resumed_loss`` is the loss that an unfinished run is bound to, if there is one.
    """
    given = config.model_dump(exclude_none=True)
    if "height" in given:
        given.setdefault("head", "joint")
    chosen = _of_data(given, sample_texts(docs)) if earlier is None else _of_model(given, earlier)
    chosen |= given | {"preset": preset.name}
    encoder, head = encoder_kind(chosen["encoder"]), chosen["head"]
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
    if all(map(scope_of, docs)):
        if config.loss not in (None, "likelihood"):
            raise ConfigError(
                "All the data is partial, and so learnt by the likelihood. Leave loss out."
            )
        chosen["loss"] = "likelihood"
    if resumed_loss and not config.loss:
        chosen["loss"] = resumed_loss
    return Settings(**_DEFAULTS_OF[encoder] | _DEFAULTS_OF.get(head, {}) | chosen)


def encoder_kind(encoder: str) -> str:
    return encoder if encoder in SCRATCH_ENCODERS else "transformer"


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
    rates = settings.learning_rate or rate, settings.head_learning_rate or head_rate
    return Schedule(settings.epochs or epochs, *rates)


def _of_data(given: _Chosen, texts: Sequence[str]) -> _Chosen:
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


def _of_model(given: _Chosen, earlier: Architecture) -> _Chosen:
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


def _of_hybrid(chosen: _Chosen) -> _Chosen:
    """Give the head hybrid scores, and span features only if a setting or lexicon needs them."""
    needs_network = "hidden_size" in chosen or chosen.get("lexicon", "none") != "none"
    features: _Chosen = {} if needs_network else {"span_features": []}
    return {"unit_scores": True, "hybrid": True} | features | chosen


def _of_hybrid_alone(chosen: _Chosen, given: _Chosen) -> _Chosen:
    """Without span features, the hybrid scores are all that the head has."""
    cause = "span_features = [] leaves the hybrid head alone"
    if chosen["head"] != "span" or given.get("unit_scores") is False:
        raise ConfigError(f'{cause}, which needs head = "span" and unit scores. Name a feature.')
    if "hidden_size" in given:
        raise ConfigError(f"{cause}, on which hidden_size has no effect. Leave it out.")
    if encoder_kind(chosen["encoder"]) == "transformer" and chosen.get("lexicon", "none") != "none":
        raise ConfigError(f"{cause}, and a transformer reads no lexicon. Leave the lexicon out.")
    return {"unit_scores": True, "hybrid": True}


def _of_nested(chosen: _Chosen, given: _Chosen, has_words: bool) -> _Chosen:
    """Adapt the settings to nested spans, which have no transitions and cannot pass a gate.

    Unit scores tell one long span from two short ones with the same first and last units.
    """
    if "gate" in given:
        raise ConfigError("A gate would prune the inner spans of a nested model. Leave it out.")
    if given.get("label_correlation") and not has_words:
        raise ConfigError("label_correlation has no effect on nested spans. Leave it out.")
    chosen = {"unit_scores": True} | {key: chosen[key] for key in chosen if key != "gate"}
    return chosen if has_words else chosen | {"label_correlation": False}


def _refuse_inapplicable(given: _Chosen, head: str, encoder: str) -> None:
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
