"""What the nested structure does beyond the contract: its losses, and spans with several marks."""

import math

import numpy as np
import pytest
import torch

from spanwise.structures import Evidence
from spanwise.structures.nested import FALSE_NEGATIVE_COST, FALSE_POSITIVE_COST
from tests.spans import gold_of
from tests.structures.test_contract import CANDIDATES, ROWS, make, nested


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["perceptron", "margin", "softmax-margin"])
def test_losses_with_a_margin(kind, seed):
    structure, distributions = make(nested, seed, torch.from_numpy)
    gold, expected = [list(own)[len(own) // 2] for own in distributions], []
    for truth, own in zip(gold, distributions, strict=True):
        leads = np.log([chance / own[truth] for chance in own.values()])
        costs = [
            FALSE_POSITIVE_COST * len(set(each) - set(truth))
            + FALSE_NEGATIVE_COST * len(set(truth) - set(each))
            for each in own
        ]
        expected.append(
            {
                "perceptron": 1 + leads.max(),
                "margin": (leads + costs).max(),
                "softmax-margin": math.log(np.exp(leads + costs).sum()),
            }[kind]
        )
    assert structure.loss(gold_of(gold), kind) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "choices", [[[1, 0], [0, 1]], [[1, 1], [0, 1]], [[0, 1], [1, 0], [0, 1]]], ids=str
)
def test_a_span_that_is_marked_twice_has_both_labels(choices):
    structure, distributions = make(nested, 0, torch.from_numpy)
    rows = np.full(len(choices), ROWS[0, 1, 3])
    evidence = Evidence(rows, np.array(choices, bool), np.ones_like(CANDIDATES.legal))
    found = (structure.log_partition(evidence) - structure.log_partition()).exp()
    both = sum(p for each, p in distributions[0].items() if {(1, 3, 0), (1, 3, 1)} <= set(each))
    assert found == pytest.approx([both, 1, 1], rel=1e-4)
