import numpy as np
import pytest
import torch

from spanwise.crf.forest import negative_log_likelihood
from spanwise.dp.forest import build
from spanwise.text.grammar import GoldAnalysis
from tests.dp.forest import oracle


@pytest.mark.parametrize("rate", [1.0, 0.001])
@pytest.mark.parametrize("height", range(4))
def test_loss_and_gradients_match_enumeration(height, rate):
    rng = np.random.default_rng(height)
    chart, lengths = rng.normal(size=(2, 5, 3, 2)), [5, 3]
    grammar = oracle.random_grammar(rng, 2)
    gold_paths = [next(oracle.paths(chart[b], n)) for b, n in enumerate(lengths)]
    gold_trees = [max(oracle.forests(path, grammar, height), key=len) for path in gold_paths]
    gold = [
        GoldAnalysis(np.array(path)[:, [0, 1, 3]], np.array(trees, np.int32).reshape(-1, 4))
        for path, trees in zip(gold_paths, gold_trees, strict=True)
    ]
    forest = build(
        chart, None, lengths, grammar, height, rate=rate, gold=[g.segments.tolist() for g in gold]
    )
    atoms = len(forest.atoms)
    scores = torch.tensor(rng.normal(size=atoms + len(forest.branches)), requires_grad=True)
    plain = scores.detach().numpy()
    totals, gold_scores = [], []
    for item in range(2):
        of_atom, of_branch = oracle.listed(forest, item)
        found = oracle.analyses(forest, item, chart[item], height, plain[:atoms], plain[atoms:])
        uses = np.zeros((len(found), len(scores)))
        for row, (_, path, trees) in enumerate(found):
            uses[row, [of_atom[a] for a in path] + [atoms + of_branch[b] for b in trees]] = 1
        each = torch.from_numpy(uses) @ scores
        totals.append(each.logsumexp(0))
        gold_scores.append(each[[e[1:] for e in found].index((gold_paths[item], gold_trees[item]))])
    expected = torch.stack(totals) - torch.stack(gold_scores)
    loss = negative_log_likelihood(forest, scores[:atoms], scores[atoms:], gold)
    torch.testing.assert_close(loss, expected)
    weights = torch.tensor([0.5, -2.0], dtype=torch.float64)
    torch.testing.assert_close(*(torch.autograd.grad(v, scores, weights) for v in (loss, expected)))


def test_gold_that_is_too_high_is_refused():
    grammar = oracle.random_grammar(np.random.default_rng(0), 1, density=1)
    forest = build(np.zeros((1, 2, 1, 1)), None, [2], grammar, 0)
    gold = GoldAnalysis(np.array([(0, 1, 0), (1, 2, 0)]), np.array([[0, 1, 2, 0]], np.int32))
    with pytest.raises(ValueError, match="not in the forest"):
        negative_log_likelihood(forest, torch.zeros(2), torch.zeros(0), [gold])
