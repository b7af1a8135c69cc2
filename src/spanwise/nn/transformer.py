"""A Hugging Face encoder over units."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoConfig, AutoModel
from transformers.utils import logging

from spanwise.nn.inputs import Inputs


class TransformerEncoder(nn.Module):
    """A unit's state is that of its first sub-word; a sentence's, that of the opening token."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.size: int = model.config.hidden_size

    @classmethod
    def pretrained(cls, name: str) -> "TransformerEncoder":
        """Load a Hub id or a folder. No code that comes with it is run."""
        with _quiet():
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            model, report = AutoModel.from_pretrained(
                name, config=config, output_loading_info=True, **_options(config)
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}.")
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

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Unit states [B, N, size], and sentence states [B, size]."""
        assert inputs.unit_index is not None
        output = self.model(input_ids=inputs.ids, attention_mask=inputs.id_mask)
        flat = output.last_hidden_state.flatten(0, 1)
        units = flat.index_select(0, inputs.unit_index.flatten())
        return units.view(*inputs.unit_index.shape, -1), flat.index_select(0, inputs.sentence_index)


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
