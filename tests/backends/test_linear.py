"""The packed linear layers, against NumPy's product."""

import numpy as np
import pytest

from spanwise.backends.compiled import integers, linear

needs_integers = pytest.mark.skipif(not integers.AVAILABLE, reason="needs x86 with AVX2")


def packed(weights, bias):
    rows = np.vstack([weights, bias]).astype(np.float32)
    return np.ascontiguousarray(rows.reshape(len(rows), -1, 16).transpose(1, 0, 2))


def run(rows, count, taps, dilation, layer):
    out = np.zeros((count + linear.TILE, 16 * len(layer)), np.float32)
    linear.product(rows.astype(np.float32), 1, count, taps, dilation, layer, out)
    return out[:count]


@pytest.mark.parametrize("in_integers", [False, pytest.param(True, marks=needs_integers)])
@pytest.mark.parametrize(("count", "taps", "dilation"), [(1, 1, 0), (7, 3, 4), (13, 3, 1)])
def test_a_convolution(count, taps, dilation, in_integers):
    random = np.random.default_rng(count)
    rows, bias = random.normal(size=(40, 32)), random.normal(size=48)
    weights = random.normal(size=(32 * taps, 48)) / 8
    window = np.hstack([rows[1 + tap * dilation :][:count] for tap in range(taps)])
    layer = linear.in_integers(packed(weights, bias)) if in_integers else packed(weights, bias)
    found = run(rows, count, taps, dilation, layer)
    assert found == pytest.approx(window @ weights + bias, abs=0.02 if in_integers else 1e-5)


@needs_integers
def test_large_inputs_are_clipped_and_no_sum_overflows():
    weights, rows = np.ones((256, 16)), np.full((10, 256), -1000.0)
    weights[1:, 0] = weights[:, 1] = 0
    found = run(rows, 2, 1, 0, linear.in_integers(packed(weights, np.zeros(16))))
    assert found[0] == pytest.approx(-128 * weights.sum(0), rel=0.01)
