"""Branch-free `exp` and `log` for kernels, on a float32, a float64 or `Lanes` of either.

LLVM leaves a call to the C library scalar. These are plain arithmetic, so a loop around them
vectorises, and they are right to the last two bits of the argument's own precision.
"""

import math
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from spanwise.jit.lanes import Lanes, llvm_call, llvm_suffix

NEVER = -math.inf
# Stands in for a maximum of -inf, so that subtracting it from -inf gives -inf and not NaN.
FLOOR = -1.7e308

# ln 2 in two parts; the first is short enough for its product with an exponent to be exact.
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469058277e-4


class _Format(NamedTuple):
    bits: int
    mantissa: int
    bias: int
    lowest: float  # the range of arguments whose exp is a normal number
    highest: float
    exp_terms: int
    log_terms: int


_FORMATS = {
    types.float32: _Format(32, 23, 127, -87.0, 88.0, 8, 5),
    types.float64: _Format(64, 52, 1023, -708.0, 709.0, 14, 10),
}


class _Emitter:
    """Emits arithmetic alike for a scalar and for a vector."""

    def __init__(self, builder: Any, kind: Any, form: _Format) -> None:
        self.builder, self.floats, self.integers = builder, kind, ir.IntType(form.bits)
        if isinstance(kind, ir.VectorType):
            self.integers = ir.VectorType(self.integers, kind.count)

    def real(self, value: float) -> Any:
        return self._constant(self.floats, value)

    def integer(self, value: int) -> Any:
        return self._constant(self.integers, value)

    @staticmethod
    def _constant(kind: Any, value: float) -> Any:
        return ir.Constant(kind, [value] * kind.count if isinstance(kind, ir.VectorType) else value)

    def fma(self, a: Any, b: Any, c: Any) -> Any:
        name = f"llvm.fmuladd.{llvm_suffix(self.floats)}"
        return llvm_call(self.builder, name, self.floats, a, b, c)

    def polynomial(self, x: Any, coefficients: list[float]) -> Any:
        """Estrin's scheme: a chart waits for each result, so depth counts more than work."""
        terms = [self.real(coefficient) for coefficient in coefficients]
        while len(terms) > 1:
            pairs = [self.fma(terms[i + 1], x, terms[i]) for i in range(0, len(terms) - 1, 2)]
            terms, x = pairs + terms[2 * len(pairs) :], self.builder.fmul(x, x)
        return terms[0]

    def replace(self, value: Any, x: Any, comparison: str, limit: float, by: float) -> Any:
        test = self.builder.fcmp_ordered(comparison, x, self.real(limit))
        return self.builder.select(test, self.real(by), value)


def _scaled_series(emit: _Emitter, x: Any, form: _Format) -> Any:
    # exp(x) = 2**k * exp(r) with |r| <= ln(2) / 2. Adding `magic` leaves k + bias in the low bits.
    builder, magic = emit.builder, emit.real(1.5 * 2.0**form.mantissa + form.bias)
    rounded = emit.fma(x, emit.real(1 / math.log(2)), magic)
    k = builder.fsub(rounded, magic)
    r = emit.fma(k, emit.real(-_LN2_LOW), emit.fma(k, emit.real(-_LN2_HIGH), x))
    tail = emit.polynomial(r, [1 / math.factorial(n) for n in range(1, form.exp_terms)])
    power = builder.shl(builder.bitcast(rounded, emit.integers), emit.integer(form.mantissa))
    return builder.fmul(emit.fma(tail, r, emit.real(1.0)), builder.bitcast(power, x.type))


def _exp(builder: Any, x: Any, form: _Format) -> Any:
    emit = _Emitter(builder, x.type, form)
    result = _scaled_series(emit, emit.replace(x, x, "<", form.lowest, form.lowest), form)
    result = emit.replace(result, x, "<", form.lowest, 0.0)
    return emit.replace(result, x, ">", form.highest, math.inf)


def _decay(builder: Any, x: Any, form: _Format) -> Any:
    # Of two negative floats the lower has the larger bits, so one integer minimum clamps x to
    # where k + bias is 0. The power of two is then 0.0, and the result needs no tests.
    emit = _Emitter(builder, x.type, form)
    bits = builder.or_(builder.bitcast(x, emit.integers), emit.integer(1 << form.bits - 1))
    limit = builder.bitcast(emit.real(-form.bias * math.log(2)), emit.integers)
    bits = builder.select(builder.icmp_unsigned("<", bits, limit), bits, limit)
    return _scaled_series(emit, builder.bitcast(bits, x.type), form)


def _log(builder: Any, x: Any, form: _Format) -> Any:
    # log(x) = k ln(2) + 2 atanh((m - 1) / (m + 1)) with x = 2**k * m and m within sqrt(2) of 1.
    # AVX2 cannot convert 64-bit integers, so k is read as in `_scaled_series`, in reverse.
    emit = _Emitter(builder, x.type, form)
    bits, shift = builder.bitcast(x, emit.integers), emit.integer(form.mantissa)
    root, one, base = (
        builder.bitcast(emit.real(value), emit.integers)
        for value in (math.sqrt(0.5), 1.0, 2.0**form.mantissa)
    )
    biased = builder.lshr(builder.add(bits, builder.sub(one, root)), shift)
    m = builder.bitcast(builder.sub(builder.add(bits, one), builder.shl(biased, shift)), x.type)
    z = builder.fdiv(builder.fsub(m, emit.real(1.0)), builder.fadd(m, emit.real(1.0)))
    series = emit.polynomial(builder.fmul(z, z), [2 / (2 * n + 1) for n in range(form.log_terms)])
    k = builder.bitcast(builder.or_(biased, base), x.type)
    k = builder.fsub(k, emit.real(2.0**form.mantissa + form.bias))
    small = emit.fma(k, emit.real(_LN2_LOW), builder.fmul(z, series))
    return emit.replace(emit.fma(k, emit.real(_LN2_HIGH), small), x, "==", 0.0, -math.inf)


def emitted(name: str, builder: Any, x: Any) -> Any:
    """The code of `exp`, `decay` or `log`, for a traced kernel."""
    is_single = getattr(x.type, "element", x.type) == ir.FloatType()
    form = _FORMATS[types.float32 if is_single else types.float64]
    return {"exp": _exp, "decay": _decay, "log": _log}[name](builder, x, form)


def _typed(emit: Any, x: Any) -> Any:
    form = _FORMATS.get(x.dtype if isinstance(x, Lanes) else x)
    return form and (x(x), lambda _, builder, __, values: emit(builder, values[0], form))


@intrinsic
def exp(_: Any, x: Any) -> Any:
    """`e ** x`, but 0 below -87 and inf above 88 in float32 (-708 and 709 in float64)."""
    return _typed(_exp, x)


@intrinsic
def decay(_: Any, x: Any) -> Any:
    """`e ** -|x|`, and 0 for NaN. Faster than `exp`, and rounding cannot take it past 1."""
    return _typed(_decay, x)


@intrinsic
def log(_: Any, x: Any) -> Any:
    """The logarithm of zero or of a finite, normal, positive number; undefined for others."""
    return _typed(_log, x)
