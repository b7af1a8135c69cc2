"""The decorators that trace a function, and its loops and branches."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial, wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from spanwise.jit.compiler import entry
from spanwise.jit.tracing.tensors import Tensor
from spanwise.jit.tracing.values import (
    BUILDER,
    INTEGER,
    Operand,
    Value,
    Variable,
    as_value,
    builder,
    converted,
)


def traced(function: Callable[..., Operand | None]) -> Any:
    """A kernel, which takes arrays, numbers, ``None`` and tuples of those, and gives an integer.

    Another traced function includes it by calling its ``source``.
    """

    def typed(_: Any, arguments: Any) -> Any:
        return types.int64(arguments), lambda c, b, _, v: _trace(function, c, b, arguments, v[0])

    body = intrinsic(typed)
    return entry(lambda *arguments: body(arguments), function)


def also_in_numba(result: Any) -> Callable[[Callable[..., Value]], Callable[..., Any]]:
    """Let Numba's own kernels call a traced function too, which gives a 64-bit integer."""

    def lower(function: Any, context: Any, emitter: Any, signature: Any, values: Any) -> Any:
        kinds = types.Tuple(signature.args)
        return _trace(function, context, emitter, kinds, context.make_tuple(emitter, kinds, values))

    def register(function: Callable[..., Value]) -> Callable[..., Any]:
        type_callable(function)(lambda _: wraps(function)(lambda *arguments: result))
        lower_builtin(function, types.VarArg(types.Any))(partial(lower, function))
        return function

    return register


def loop(start: Operand, stop: Operand | None = None, step: int = 1) -> Iterator[Value]:
    """``range`` at run time. Its body is traced once, and must not break or return."""
    at = Variable(0 if stop is None else start)
    end = Value(as_value(start if stop is None else stop).code)
    for _ in repeat_while(lambda: at < end if step > 0 else at > end):
        yield Value(at.code)
        at.set(at + step)


def repeat_while(test: Callable[[], Value]) -> Iterator[None]:
    """``while`` at run time, as the iterable of a ``for``."""
    emitter = builder()
    head, body, after = (emitter.append_basic_block() for _ in range(3))
    emitter.branch(head)
    emitter.position_at_end(head)
    emitter.cbranch(test().code, body, after)
    emitter.position_at_end(body)
    yield
    emitter.branch(head).set_metadata("llvm.loop", _as_written(emitter.module))
    emitter.position_at_end(after)


def when(test: Value) -> AbstractContextManager[object]:
    """``if`` at run time."""
    return builder().if_then(test.code)


def _as_written(module: Any) -> Any:
    """Tells LLVM not to unroll or vectorise a loop, which would double the time to compile it."""
    node = ir.MDValue(module, [], name=str(len(module.metadata)))
    node.operands = node, module.add_metadata(["llvm.loop.disable_nonforced"])
    return node


def _trace(function: Any, context: Any, emitter: Any, kinds: Any, arguments: Any) -> Any:
    token = BUILDER.set(emitter)
    try:
        result = function(*_symbolic(context, kinds, arguments))
        return converted(0 if result is None else result, INTEGER)
    finally:
        BUILDER.reset(token)


def _symbolic(context: Any, kind: Any, code: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        codes = cgutils.unpack_tuple(builder(), code)
        parts = [_symbolic(context, *each) for each in zip(kind, codes, strict=True)]
        return kind.instance_class(*parts) if isinstance(kind, types.BaseNamedTuple) else parts
    if isinstance(kind, types.Array):
        if kind.layout != "C":
            raise TypeError("A traced kernel takes arrays in C order.")
        array = context.make_array(kind)(context, builder(), code)
        shape = tuple(map(Value, cgutils.unpack_tuple(builder(), array.shape)))
        return Tensor(array.data, shape, kind.dtype)
    if isinstance(kind, types.Integer):
        code = context.cast(builder(), code, kind, types.int64)
    return None if kind == types.none else Value(code)
