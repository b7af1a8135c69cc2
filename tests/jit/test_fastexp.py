import numpy as np
import pytest

from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import decay, exp, log

precisions = pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 86), (np.float64, 707)])


@kernel
def evaluate(x):
    exps, decays, logs = np.empty_like(x), np.empty_like(x), np.empty_like(x)
    for i in range(len(x)):
        exps[i], decays[i], logs[i] = exp(x[i]), decay(x[i]), log(x[i])
    return exps, decays, logs


@precisions
def test_they_are_right_to_the_last_two_bits(dtype, reach):
    x = np.concatenate([np.linspace(-reach, reach, 20_001), np.linspace(-1, 1, 20_001)])
    x, tolerance = x.astype(dtype), 4 * np.finfo(dtype).eps
    exps, decays, _ = evaluate(x)
    np.testing.assert_allclose(exps, np.exp(x.astype(float)), rtol=tolerance)
    np.testing.assert_allclose(decays, np.exp(-abs(x.astype(float))), rtol=tolerance)
    np.testing.assert_allclose(evaluate(exps)[2], np.log(exps.astype(float)), rtol=tolerance)


@precisions
def test_the_ends_of_their_ranges(dtype, reach):
    exps, decays, logs = evaluate(np.array([0, -np.inf, -reach - 5, np.inf, np.nan], dtype))
    np.testing.assert_array_equal(exps, [1, 0, 0, np.inf, np.nan])
    np.testing.assert_array_equal(decays, [1, 0, 0, 0, 0])
    assert logs[0] == -np.inf
