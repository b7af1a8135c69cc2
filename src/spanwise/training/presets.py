"""The two sets of defaults: the tuned ones, and those that follow the papers."""

from collections.abc import Sequence
from dataclasses import dataclass

from spanwise.architecture import TransformerSpec
from spanwise.config import PresetName, TrainConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.storage.folder import MANIFEST, find_folder, parse_manifest

SCRATCH_ENCODERS = ("compact", "lattice")


@dataclass(frozen=True)
class Preset:
    """What training does where no setting says otherwise. The defaults are those of the papers."""

    name: PresetName
    hybrid: bool = False
    """Whether the span head has the hybrid scores."""
    pooled: bool = False
    """Whether a transformer's states are pooled over sub-words and layers, and know their case."""
    freezes_embeddings: bool = False
    small_batch_size: int | None = None
    """The batch size for a small corpus."""
    head_rate: float = 1e-3
    """The learning rate of a head on a transformer."""
    narrow_rate: float = 1e-4
    """The learning rate of a transformer that is narrower than 512."""
    table_rate: float = 1
    """How much faster than the rest of the head its tables of widths and transitions learn."""
    most_epochs: int = 30
    fewest_steps: int = 0
    """A transformer's run gets more than ``most_epochs`` if it needs them to take so many steps."""
    learns_from_all: bool = False
    """Whether a small corpus is learnt whole, and its temperature estimated without dev data."""
    allows_for_chance: bool = False
    """Whether an earlier epoch must lead by a standard error to be kept, or to stop the run."""
    minimum_risk: bool = False
    """Whether the model is decoded by minimum risk, where its probabilities are sound."""
    continues: bool = False
    """Whether it adapts a finished model gently, keeping its labels and how it is decoded."""


PAPER = Preset("paper")
TUNED = Preset(
    "tuned",
    hybrid=True,
    pooled=True,
    freezes_embeddings=True,
    small_batch_size=8,
    head_rate=5e-3,
    narrow_rate=2e-4,
    table_rate=8,
    most_epochs=15,
    fewest_steps=150,
    learns_from_all=True,
    allows_for_chance=True,
    minimum_risk=True,
)
CONTINUED = Preset("paper", learns_from_all=True, allows_for_chance=True, continues=True)
"""For training on from an exported model, such as a bundled one."""


def choose_preset(
    config: TrainConfig, docs: Sequence[Doc], resumed: PresetName | None = None
) -> Preset:
    """``tuned`` is for a transformer over flat spans. With ``init``, that model must be tuned.

    ``resumed`` is the preset that an unfinished run is bound to, if there is one.
    """
    is_flat = not (config.nested or config.head == "joint" or config.height is not None)
    suits = is_flat and config.encoder not in SCRATCH_ENCODERS
    suits = suits and not any(doc.words for doc in docs)
    if config.preset == "tuned" and not suits:
        raise ConfigError(
            "The tuned preset is for a transformer that learns flat entities, slots or chunks, "
            "without words or trees. Leave preset out."
        )
    name = config.preset or ("tuned" if suits else "paper")
    if config.init is not None and ((folder := find_folder(config.init)) / MANIFEST).exists():
        earlier = (manifest := parse_manifest(folder)).architecture
        was_tuned = isinstance(earlier.encoder, TransformerSpec) and earlier.encoder.pooled
        stays_flat = earlier.head.kind != "joint" and not earlier.label_set.nested
        name = "tuned" if suits and was_tuned and stays_flat else "paper"
        if config.preset not in (None, name):
            raise ConfigError("preset comes from the model that --init names. Leave preset out.")
        if manifest.exported:
            return CONTINUED
    if resumed is not None and config.preset not in (None, resumed):
        raise ConfigError(f"The unfinished run had preset = {resumed!r}. Leave preset out.")
    return TUNED if (resumed or name) == "tuned" else PAPER
