"""Convert an older manifest or checkpoint to today's format as it is read."""

from typing import Any

from spanwise.labels import Label, one_layer, words_and_entities

_HEAD_SETTINGS = {
    "span": ("span_features", "hidden_size", "label_correlation", "unit_scores", "gate"),
    "joint": ("span_features", "hidden_size", "height", "pruning", "grammar"),
    "imported": ("tags",),
}


def migrate_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """The contents of ``spanwise.json``, whichever format they were stored in."""
    if manifest["format_version"] == 1:
        return manifest | {"architecture": _from_format_1(manifest["architecture"])}
    return manifest


def migrate_checkpoint(state: dict[str, Any], version: int) -> dict[str, Any]:
    """A checkpoint's state, with the ``defaults`` under which its run goes on as it began."""
    defaults = state.get("defaults", {})
    if version == 1:  # its loss was the likelihood if any one document was partly annotated
        defaults |= {"loss": state["settings"]["loss"], "splits_symbols": False}
    if "preset" not in state["settings"]:  # that setting was added within format 2
        defaults |= {"preset": "paper"}
    return state | {"defaults": defaults}


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had the settings of every kind of encoder and head side by side, and no layers."""
    flat = {"unit_scores": False} | {k: value for k, value in stored.items() if value is not None}
    if flat["encoder"] == "transformer":
        encoder = {"config": flat["transformer"], "window": flat["window"]}
    else:
        encoder = {key: flat[key] for key in ("embedding_size", "encoder_size")}
    kind = "imported" if "tags" in flat else stored["head"]
    head = {key: flat[key] for key in _HEAD_SETTINGS.get(kind, ()) if key in flat}
    labels = [Label.model_validate(label) for label in stored["labels"]]
    layers = words_and_entities(labels) if flat.get("layered") else one_layer(labels, kind)
    for at, temperature in enumerate(stored.get("temperatures", [])[: len(layers)]):
        layers[at] = layers[at].model_copy(update={"temperature": temperature})
    kept = ("units", "whole_runs", "simplify", "lexicon", "dropout", "labels", "intents")
    return {key: flat[key] for key in kept if key in flat} | {
        "encoder": {"kind": flat["encoder"], **encoder},
        "head": {"kind": kind, **head},
        "layers": layers,
    }
