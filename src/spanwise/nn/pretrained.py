"""Fetch a Hugging Face encoder with its tokenizer."""

from dataclasses import dataclass
from typing import Any

from safetensors import SafetensorError
from torch import nn
from transformers import AutoTokenizer
from transformers.utils import logging

from spanwise.errors import ModelError
from spanwise.nn.transformer import TransformerEncoder, load_classifier
from spanwise.text.subwords import RESERVED_POSITIONS

_USUAL_LIMIT = 512


@dataclass(frozen=True)
class Pretrained:
    """An encoder, its tokenizer as JSON, and the most sub-words that it can read at once."""

    encoder: TransformerEncoder
    tokenizer_json: str
    limit: int
    classifier: nn.Linear | None


def load_pretrained(name: str, *, classifier: bool = False) -> Pretrained:
    """Load an id on the Hub, or a folder that ``save_pretrained`` wrote."""
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder, layer = (
            load_classifier(name) if classifier else (TransformerEncoder.pretrained(name), None)
        )
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        if classifier:
            raise ModelError(f"Could not load the token classifier {name}: {cause}") from error
        remedy = "Give a Hugging Face id, a folder, compact or lattice."
        raise ModelError(f"Could not load the encoder {name!r}: {cause} {remedy}") from error
    finally:
        if bars:
            logging.enable_progress_bar()
    config = encoder.model.config
    if not hasattr(tokenizer, "backend_tokenizer") or config.is_encoder_decoder:
        raise ModelError(f"{name} is not an encoder with a fast tokenizer. Choose one like BERT.")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ModelError(f"{name} has no tokenizer. Add it with the tokenizer's save_pretrained.")
    positions = getattr(config, "max_position_embeddings", _USUAL_LIMIT)
    if positions < 1:  # XLNet's positions are relative, and it states -1
        positions = _USUAL_LIMIT
    stated = tokenizer.model_max_length
    limit = stated if stated <= positions else positions - RESERVED_POSITIONS
    return Pretrained(encoder, tokenizer.backend_tokenizer.to_str(), limit, layer)
