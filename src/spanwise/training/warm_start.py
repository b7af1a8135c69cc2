"""Start a network from an earlier model's weights."""

from typing import NamedTuple

import torch

from spanwise.nn.joint import JointHead
from spanwise.nn.network import Network
from spanwise.storage.compact_weights import UNITS

_RULE_TABLE = "head.rules.rule.table"


Cells = dict[str, tuple[slice, ...]]
"""For each of a network's tensors, the part that was copied."""


class Inherited(NamedTuple):
    """What a run has of a finished model. Dev data may show a better temperature."""

    cells: Cells
    temperature: float


def copy_weights(network: Network, earlier: Network, *, blank_features: bool = False) -> Cells:
    """Copy what the two share. New labels, intents and words come last, and stay as they were made.

    Only a grammar's rules are numbered afresh, as they are kept sorted. With ``blank_features``, a
    unit's new features start at zero, as they were while they were unknown.
    """
    stored, cells = earlier.state_dict(), Cells()
    for name, tensor in network.state_dict().items():
        old = stored.get(name)
        if old is None or old.ndim != tensor.ndim:
            continue
        if name == _RULE_TABLE:
            assert isinstance(network.head, JointHead)
            assert isinstance(earlier.head, JointHead)
            tensor[torch.tensor(network.head.grammar.places_of(earlier.head.grammar))] = old
        else:
            if blank_features and name == UNITS:
                tensor.zero_()
            shared = tuple(slice(min(pair)) for pair in zip(old.shape, tensor.shape, strict=True))
            tensor[shared], cells[name] = old[shared], shared
    return cells
