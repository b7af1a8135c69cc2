"""Choose between the two sets of defaults: the tuned ones, and those that follow the papers."""

from collections.abc import Sequence

from spanwise.architecture import TransformerSpec
from spanwise.config import Preset, TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.runtime.folder import MANIFEST, find_folder, read_manifest

SCRATCH_ENCODERS = ("compact", "lattice")
FEW_EXAMPLES = 500
"""A tenth of fewer documents is too little to choose an epoch by, and too much to lose."""


def choose_preset(config: TrainConfig, docs: Sequence[Doc]) -> Preset:
    """``tuned`` is for a transformer over flat spans. Going on from a model keeps its preset."""
    is_flat = not (config.nested or config.head == "joint" or config.height is not None)
    suits = is_flat and config.encoder not in SCRATCH_ENCODERS
    suits = suits and not any(doc.words for doc in docs)
    if config.preset == "tuned" and not suits:
        raise ConfigError(
            "The tuned preset is for a transformer that learns flat entities, slots or chunks, "
            "without words or trees. Leave preset out."
        )
    if config.init is None or not ((folder := find_folder(config.init)) / MANIFEST).exists():
        return config.preset or ("tuned" if suits else "paper")
    earlier = read_manifest(folder).architecture
    was_tuned = isinstance(earlier.encoder, TransformerSpec) and earlier.encoder.pooled
    stays_flat = earlier.head.kind != "joint" and not earlier.nested
    preset: Preset = "tuned" if suits and was_tuned and stays_flat else "paper"
    if config.preset not in (None, preset):
        raise ConfigError("preset comes from the model that --init names. Leave preset out.")
    return preset


def has_few_examples(config: TrainConfig, docs: Sequence[Doc]) -> bool:
    """Whether a tuned run is to hold nothing out, which a given ``dev_share`` overrules."""
    is_open = config.preset == "tuned" and "dev_share" not in config.model_fields_set
    return is_open and len(docs) < FEW_EXAMPLES
