"""The network's nonlinear functions, on the lanes of a traced kernel.

A ``rough`` one is quicker, and as fine as a layer of integers reads it.
"""

import math

from spanwise.jit.tracing import Value, exp, llvm_function, maximum, minimum

_ERFC = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_ERFC_SCALE = 0.3275911 / math.sqrt(2)
"""Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7."""
_NORMAL = (-7.28107e-07, 3.5746051e-05, -0.00073896582, 0.008596781, -0.064572359, 0.39815738)
"""A polynomial that is fitted to the normal distribution, within 0.0004."""
_NORMAL_LIMIT, _TANH_LIMIT = 3.6, 3.6467
"""Where each rough form reaches 1."""


def clipped(x: Value, limit: float) -> Value:
    return minimum(maximum(x, -limit), limit)


def gelu(x: Value, *, rough: bool) -> Value:
    if rough:
        inner = clipped(x, _NORMAL_LIMIT)
        return x * (_polynomial(inner * inner, _NORMAL) * inner + 0.5)
    size = llvm_function("fabs", x)
    t = 1 / (size * _ERFC_SCALE + 1)
    return maximum(x, 0) - _polynomial(t, _ERFC) * t * exp(x * x * -0.5) * (size * 0.5)


def tanh(x: Value, *, rough: bool = False) -> Value:
    """The rough one is the Padé approximant of degrees 5 and 4, which is within 0.0014."""
    if not rough:
        return 1 - 2 / (exp(x * 2) + 1)
    x = clipped(x, _TANH_LIMIT)
    return x * _polynomial(x * x, (1, 105, 945)) / _polynomial(x * x, (15, 420, 945))


def sigmoid(x: Value) -> Value:
    return 1 / (exp(0 - x) + 1)


def _polynomial(x: Value, coefficients: tuple[float, ...]) -> Value:
    total = x * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        total = total * x + coefficient
    return total
