"""Start a network from an earlier model's weights."""

import torch

from spanwise.nn.joint import JointHead
from spanwise.nn.network import Network

_RULE_TABLE = "head.rules.rule.table"


def copy_weights(network: Network, earlier: Network) -> None:
    """Copy what the two share. New labels, intents and words come last, and stay as they were made.

    Only a grammar's rules are numbered afresh, as they are kept sorted.
    """
    stored = earlier.state_dict()
    for name, tensor in network.state_dict().items():
        old = stored.get(name)
        if old is None or old.ndim != tensor.ndim:
            continue
        if name == _RULE_TABLE:
            assert isinstance(network.head, JointHead)
            assert isinstance(earlier.head, JointHead)
            tensor[torch.tensor(network.head.grammar.places_of(earlier.head.grammar))] = old
        else:
            shared = tuple(slice(min(pair)) for pair in zip(old.shape, tensor.shape, strict=True))
            tensor[shared] = old[shared]
