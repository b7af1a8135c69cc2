"""A Hugging Face encoder over units."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, AutoModelForTokenClassification
from transformers.utils import logging

from spanwise.nn.inputs import Encoder, Inputs


class TransformerEncoder(Encoder):
    """A unit's state is that of its first sub-word; a sentence's, that of the opening token."""

    def __init__(self, model: Any, *after: nn.Module) -> None:
        """``after`` are the layers that a classifier has between the model and its last."""
        super().__init__()
        self.model = model
        self.after = nn.Sequential(*after)
        self.size = model.config.hidden_size

    @classmethod
    def pretrained(cls, name: str) -> "TransformerEncoder":
        """Load a Hub id or a folder. No code that comes with it is run."""
        with _quiet():
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            model, report = AutoModel.from_pretrained(
                name, config=config, output_loading_info=True, **_options(config)
            )
        _check_whole(report)
        return cls(model)

    @classmethod
    def blank(cls, settings: dict[str, Any]) -> "TransformerEncoder":
        """Build the network that ``settings()`` described, for stored weights to fill."""
        config = AutoConfig.for_model(**settings)
        return cls(AutoModel.from_config(config, **_options(config)))

    def settings(self) -> dict[str, Any]:
        """The configuration, without the path that it came from or any that it would import."""
        unwanted = {"_name_or_path", "auto_map", "architectures", "id2label", "label2id"}
        stored = self.model.config.to_dict()
        return {key: value for key, value in stored.items() if key not in unwanted}

    def pieces(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        """The state of each sub-word, [rows, length, size]."""
        return self.after(self.model(input_ids=ids, attention_mask=mask).last_hidden_state)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        assert inputs.unit_index is not None
        assert inputs.sentence_index is not None
        flat = self.pieces(inputs.ids, inputs.id_mask).flatten(0, 1)
        units = flat.index_select(0, inputs.unit_index.flatten())
        return units.view(*inputs.unit_index.shape, -1), flat.index_select(0, inputs.sentence_index)


def load_classifier(name: str) -> tuple[TransformerEncoder, nn.Linear]:
    """The encoder of a token classifier, and its last layer."""
    with _quiet():
        model, report = AutoModelForTokenClassification.from_pretrained(
            name, output_loading_info=True, dtype="float32", trust_remote_code=False
        )
    _check_whole(report)
    rest = {key: part for key, part in model.named_children() if list(part.parameters())}
    del rest[model.base_model_prefix]
    *before, last = (
        rest[key] for key in sorted(rest, key=lambda key: isinstance(rest[key], nn.Linear))
    )
    if not isinstance(last, nn.Linear):
        raise ValueError("it does not end in a linear layer.")
    return TransformerEncoder(model.base_model, *before), last


def _check_whole(report: dict[str, Any]) -> None:
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}.")


def _options(config: Any) -> dict[str, Any]:
    options: dict[str, Any] = {"dtype": "float32", "trust_remote_code": False}
    known = MODEL_MAPPING.get(type(config), None)
    if isinstance(known, type) and "add_pooling_layer" in inspect.signature(known).parameters:
        options["add_pooling_layer"] = False
    return options


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the report that a checkpoint's pre-training head goes unused, which it always does."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
