"""Counters for a whole block of vectors at once, for the early exit in P4Join's kernel.

A *slice* has one bit for each vector of a block, and fits in one of the CPU's vector registers. One
slice holds the same binary digit of all the counters, so that a few logical operations add to all
of them, as in Harley and Seal's method of counting bits.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from shopsift.dedup.pprl.p4join import BLOCK

# A step adds this many slices, whose sum carries out of the lowest four digits at most once.
STEP, _LOW_DIGITS = 16, 4

# numba has no vector types, so this declares LLVM's to it.
_VECTOR = ir.VectorType(ir.IntType(64), BLOCK // 64)


class _Slice(types.Type):  # type: ignore[misc]
    pass


_SLICE = _Slice("bit slice")
register_model(_Slice)(lambda manager, it: models.PrimitiveModel(manager, it, _VECTOR))


def _declare(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _SLICE if a == b == _SLICE else None)
    lower_builtin(operation, _SLICE, _SLICE)(
        lambda _, builder, __, slices: getattr(builder, instruction)(*slices)
    )


_declare(operator.and_, "and_")
_declare(operator.or_, "or_")
_declare(operator.xor, "xor")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Return the address of a row in a contiguous array of slices, from the first two arguments."""
    start = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [values[1]])


@intrinsic  # type: ignore[untyped-decorator]
def _load(_: Any, slices: Any, row: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_VECTOR)

    return _SLICE(slices, types.intp), load


@intrinsic  # type: ignore[untyped-decorator]
def _store(_: Any, slices: Any, row: Any, value: Any) -> Any:
    def store(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(slices, types.intp, _SLICE), store


@intrinsic  # type: ignore[untyped-decorator]
def _filled(_: Any, bit: Any) -> Any:
    def fill(_: Any, builder: Any, __: Any, bits: Any) -> Any:
        return builder.select(bits[0], _VECTOR(-1), _VECTOR(0))

    return _SLICE(types.boolean), fill


@intrinsic  # type: ignore[untyped-decorator]
def _is_full(_: Any, value: Any) -> Any:
    def compare(_: Any, builder: Any, __: Any, slices: Any) -> Any:
        whole = ir.IntType(BLOCK)
        return builder.icmp_unsigned("==", builder.bitcast(slices[0], whole), whole(-1))

    return types.boolean(_SLICE), compare


@njit  # type: ignore[untyped-decorator]
def all_exceed(most: int, slices: Any, steps: Any, rows: Any, scratch: Any) -> bool:
    """Return whether each vector is in over `most` of the slices that those rows of `steps` name.

    If not, the first slice of `scratch` marks those that are. The others hold the high digits.
    """
    # The counters start at the complement of `most`, so that they overflow as they pass it.
    ones, twos = _filled(not most & 1), _filled(not most & 2)
    fours, eights = _filled(not most & 4), _filled(not most & 8)
    high, end = most >> _LOW_DIGITS, 1
    while high:
        _store(scratch, end, _filled(not high & 1))
        high, end = high >> 1, end + 1
    overflown = _filled(False)
    for row in rows:
        ones, twos, fours, one = _add_eight(ones, twos, fours, slices, steps, row, 0)
        ones, twos, fours, other = _add_eight(ones, twos, fours, slices, steps, row, 8)
        eights, carry = _add(eights, one, other)
        for at in range(1, end):
            digit = _load(scratch, at)
            _store(scratch, at, digit ^ carry)
            carry = digit & carry
        overflown = overflown | carry
        if _is_full(overflown):
            return True
    _store(scratch, 0, overflown)
    return False


@njit  # type: ignore[untyped-decorator]
def _add_eight(ones: Any, twos: Any, fours: Any, slices: Any, steps: Any, row: int, at: int) -> Any:
    """Add eight slices to the counters' lowest digits. Return those, and the carry."""
    ones, twos, one = _add_four(ones, twos, slices, steps, row, at)
    ones, twos, other = _add_four(ones, twos, slices, steps, row, at + 4)
    fours, carry = _add(fours, one, other)
    return ones, twos, fours, carry


@njit  # type: ignore[untyped-decorator]
def _add_four(ones: Any, twos: Any, slices: Any, steps: Any, row: int, at: int) -> Any:
    ones, one = _add(ones, _load(slices, steps[row, at]), _load(slices, steps[row, at + 1]))
    ones, other = _add(ones, _load(slices, steps[row, at + 2]), _load(slices, steps[row, at + 3]))
    twos, carry = _add(twos, one, other)
    return ones, twos, carry


@njit  # type: ignore[untyped-decorator]
def _add(digit: Any, one: Any, other: Any) -> tuple[Any, Any]:
    """Return the sums and the carries of three slices, as a carry-save adder does."""
    odd = one ^ other
    return digit ^ odd, one & other | digit & odd
