"""Choose between the two sets of defaults: the tuned ones, and those that follow the papers."""

from collections.abc import Sequence

from spanwise.architecture import TransformerSpec
from spanwise.config import Preset, TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.storage.folder import MANIFEST, find_folder, parse_manifest
from spanwise.training.data.corpora import Corpus

SCRATCH_ENCODERS = ("compact", "lattice")
_FEW_DOCUMENTS = 500
_FEW_CHARACTERS = 100_000


def choose_preset(config: TrainConfig, docs: Sequence[Doc]) -> Preset:
    """``tuned`` is for a transformer over flat spans. With ``init``, that model must be tuned."""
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
    earlier = parse_manifest(folder).architecture
    was_tuned = isinstance(earlier.encoder, TransformerSpec) and earlier.encoder.pooled
    stays_flat = earlier.head.kind != "joint" and not earlier.label_set.nested
    preset: Preset = "tuned" if suits and was_tuned and stays_flat else "paper"
    if config.preset not in (None, preset):
        raise ConfigError("preset comes from the model that --init names. Leave preset out.")
    return preset


def are_few(docs: Sequence[Doc]) -> bool:
    """Whether a tenth of them is too little to choose an epoch by, and too much to lose."""
    return len(docs) < _FEW_DOCUMENTS and sum(len(doc.text) for doc in docs) < _FEW_CHARACTERS


def learns_from_all(config: TrainConfig, corpora: Sequence[Corpus]) -> bool:
    """Whether a run is to hold nothing out. A given ``dev_share``, or a corpus's dev, says no."""
    if config.preset != "tuned" or "dev_share" in config.model_fields_set:
        return False
    docs = [doc for each in corpora for doc in each.docs]
    return are_few(docs) and all(each.dev is None for each in corpora)
