"""The card that says what a model learnt from, and how well."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from spanwise.architecture import Architecture
from spanwise.config import UNCALIBRATED_LOSSES

_HUB_LICENCE = re.compile(
    r"mit|apache-2\.0|bsd-[23]-clause|a?gpl-3\.0|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|cc-by(-sa)?-3\.0"
)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def model_card(architecture: Architecture, training: Mapping[str, Any]) -> str:
    """A README in Markdown, with the front matter that the Hugging Face Hub reads."""
    if "imported" in training:
        facts = {
            "Made from": f"{_code([training['imported']])}, whose data, credit and licence apply",
            "Labels": _code(architecture.label_set.names),
        }
    else:
        facts = _of_training(architecture, training)
    if "export" in training:
        facts["Export"] = training["export"]
    return "\n".join(
        [
            "---",
            *(f"{key}: {value}" for key, value in _metadata(training).items()),
            "---",
            "",
            "# A Spanwise model",
            "",
            "Load it with `spanwise.load(NAME)`, or `spanwise tag --model NAME`, where `NAME` is",
            "this folder's path or its id on the Hugging Face Hub.",
            "",
            *(f"- **{name}:** {value}" for name, value in facts.items()),
            "",
        ]
    )


def dev_scores(training: Mapping[str, Any]) -> Mapping[str, float]:
    """The stored model's dev scores, or its best epoch's if it does not record them."""
    return training.get("scores") or training["history"][training["best_epoch"] - 1]


def _of_training(architecture: Architecture, training: Mapping[str, Any]) -> dict[str, str]:
    settings, best = training["settings"], dev_scores(training)
    labels = architecture.label_set.names
    head, span = architecture.head.kind, "nested span" if architecture.label_set.nested else "span"
    facts = {
        "Encoder": _code([settings["init"] or settings["encoder"]]),
        "Head": f"{span}, {settings['loss']} loss" if head == "span" else head,
        "Units": architecture.units,
        "Labels": _code(labels) or "none",
        "Intents": _code(architecture.intents) or "none",
        "Data": f"{_code(training['files']) or 'in memory'}, {training['documents']:,} documents",
        "Credit": settings["data_credit"] or "not stated",
        "Licence": settings["licence"] or "not stated; the data's and the encoder's terms apply",
        "Dev data": training["dev"],
    }
    if "f1" in best:
        facts["Dev F1"] = (
            f"{best['f1']:.2%} after epoch {training['best_epoch']}, before any export. "
            "It was chosen for that, so expect less on new text."
        )
    if "f1" in best and architecture.encoder.kind == "table":
        facts["Dev F1"] = f"{best['f1']:.2%} for words, after the last epoch"
    if own := [f"{_code([key[3:]])} {best[key]:.2%}" for key in best if key.startswith("f1/")]:
        facts["Dev F1 of each corpus"] = ", ".join(own)
    if "intent_accuracy" in best:
        facts["Dev intent accuracy"] = f"{best['intent_accuracy']:.2%}"
    if settings["loss"] in UNCALIBRATED_LOSSES:
        facts["Span scores"] = "not trained as probabilities under this loss"
    if any(layer.temperature != 1 for layer in architecture.layers):
        facts["Temperature"] = " and ".join(str(layer.temperature) for layer in architecture.layers)
    if teacher := training.get("teacher"):
        taught = f"{teacher['documents']:,} of the documents are model-labelled by it"
        facts["Teacher"] = f"{_code([teacher['name']])}; {taught}"
    return facts


def _metadata(training: Mapping[str, Any]) -> dict[str, str]:
    """The front matter. The Hub refuses a licence or base model whose identifier it lacks."""
    metadata = {"library_name": "spanwise", "pipeline_tag": "token-classification"}
    settings = training.get("settings", {})
    if licence := settings.get("licence"):
        name = "-".join(licence.lower().split())
        name = "cc0-1.0" if name == "cc0" else name
        metadata["license"] = name if _HUB_LICENCE.fullmatch(name) else "other"
    base = training.get("imported") or settings["init"] or settings["encoder"]
    if _HUB_ID.fullmatch(base):
        metadata["base_model"] = base
    return metadata


def _code(names: Iterable[str]) -> str:
    """Names from users' data, as code spans that no name can break out of."""
    shown = (json.dumps(name, ensure_ascii=False)[1:-1] for name in names)
    return ", ".join(f"`{re.sub('`', 'ˋ', name)}`" for name in shown)
