"""A Hugging Face encoder over units."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, AutoModelForTokenClassification
from transformers.utils import logging

from spanwise.architecture import TransformerSpec
from spanwise.nn.inputs import Encoder, Inputs
from spanwise.text.subwords import CASES

_POOLED_SCALE = 0.4
"""The size of a pooled state's numbers, which the head's learning rate is chosen for."""
_CASE_SCALE = 5.0
"""The case embedding starts from nothing, and so learns this much faster than the rest."""
_LARGE_BYTES = 2**30
"""A classifier with more weights than this runs as it is stored, mapped from its files. A copy in
float32 of weights in half precision would triple its memory."""


class TransformerEncoder(Encoder):
    """See ``TransformerSpec`` for the states of a unit and of a sentence."""

    def __init__(self, model: Any, *after: nn.Module) -> None:
        """``after`` are the layers that a classifier has between the model and its last."""
        super().__init__()
        self.model = model
        self.after = nn.Sequential(*after)
        self.size = model.config.hidden_size
        self.pooled = False
        self.cases: nn.Parameter | None = None

    @property
    def can_add_cases(self) -> bool:
        """Whether its sub-word embeddings are a plain table."""
        return isinstance(self.model.get_input_embeddings(), nn.Embedding)

    @torch.no_grad()
    def is_causal(self) -> bool:
        """Whether a state depends only on the tokens up to its own, as in GPT-2."""
        ids = torch.tensor([[5, 6, 7, 8], [5, 9, 10, 11]])
        with _quiet():
            found = self.model(input_ids=ids, attention_mask=torch.ones_like(ids))
        first, second = found.last_hidden_state[:, 0]
        return torch.allclose(first, second, rtol=0, atol=1e-7 * first.abs().max().item())

    def adapted(self, spec: TransformerSpec) -> "TransformerEncoder":
        """Add what a spec has beyond the Hugging Face model, and return this encoder."""
        self.pooled = spec.pooled
        if spec.cases:
            size = self.model.get_input_embeddings().embedding_dim
            self.cases = nn.Parameter(torch.zeros(CASES, size))
        return self

    def freeze_embeddings(self) -> None:
        """Fix the sub-word embeddings, so that seen ones do not drift away from unseen ones."""
        self.model.get_input_embeddings().requires_grad_(False)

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

    def pieces(self, inputs: Inputs) -> Tensor:
        """The state of each sub-word, [rows, length, size]."""
        given = {"input_ids": inputs.ids}
        if self.cases is not None and inputs.cases is not None:
            cases = functional.embedding(inputs.cases, _CASE_SCALE * self.cases)
            given = {"inputs_embeds": self.model.get_input_embeddings()(inputs.ids) + cases}
        found = self.model(**given, attention_mask=inputs.id_mask, output_hidden_states=self.pooled)
        if not self.pooled:
            return self.after(found.last_hidden_state).float()
        # Inside, BigBird's sequences are padded further, and Funnel's are shortened.
        length = inputs.ids.shape[1]
        layers = [x[:, :length] for x in found.hidden_states[1:] if x.shape[1] >= length]
        upper = [functional.layer_norm(x.float(), [self.size]) for x in layers[len(layers) // 3 :]]
        return sum(upper[1:], upper[0]) * (_POOLED_SCALE / len(upper))

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        assert inputs.unit_index is not None
        assert inputs.sentence_index is not None
        pieces = self.pieces(inputs)
        flat, first = pieces.flatten(0, 1), inputs.unit_index.flatten()
        units = flat.index_select(0, first)
        if self.pooled and inputs.unit_last is not None:
            running, last = pieces.cumsum(1).flatten(0, 1), inputs.unit_last.flatten()
            later = running.index_select(0, last) - running.index_select(0, first)
            units = (units + later) / (last - first + 1)[:, None]
        return units.view(*inputs.unit_index.shape, -1), flat.index_select(0, inputs.sentence_index)


def load_classifier(name: str) -> tuple[TransformerEncoder, nn.Linear]:
    """The encoder of the token classifier in a folder, and its last layer."""
    stored = list(Path(name).glob("*.safetensors")) or list(Path(name).glob("pytorch_model*.bin"))
    dtype = "auto" if sum(file.stat().st_size for file in stored) > _LARGE_BYTES else "float32"
    with _quiet():
        model, report = AutoModelForTokenClassification.from_pretrained(
            name, output_loading_info=True, dtype=dtype, trust_remote_code=False
        )
    _check_whole(report)
    rest = {key: part for key, part in model.named_children() if list(part.parameters())}
    del rest[model.base_model_prefix]
    *before, last = (
        rest[key] for key in sorted(rest, key=lambda key: isinstance(rest[key], nn.Linear))
    )
    if not isinstance(last, nn.Linear):
        raise ValueError("it does not end in a linear layer.")
    return TransformerEncoder(model.base_model, *before), last.float()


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
