"""A row of 256 bits as one value in a kernel, so that logic on it is one vector instruction."""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from facesig_spark.matching.compiled.vectors import Arguments, Generated, everywhere

BYTES, WORD_BYTES = 32, 4
_VECTOR = ir.VectorType(ir.IntType(8 * WORD_BYTES), BYTES // WORD_BYTES)


class Bits(Protocol):
    def __and__(self, other: Self) -> Self: ...
    def __or__(self, other: Self) -> Self: ...
    def __xor__(self, other: Self) -> Self: ...


class _BitsType(types.Type):
    pass


_BITS = _BitsType("Bits")


@register_model(_BitsType)
class _BitsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


@intrinsic
def load_bits(_typing: Any, table: Any, at: Any) -> Generated:
    """From an array of bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        given = Arguments(context, builder, "table at", signature, values)
        first = given.pointer("table", given.values["at"], BYTES)
        return builder.load(builder.bitcast(first, _VECTOR.as_pointer()), align=1)

    return _BITS(table, types.intp), generate


@intrinsic
def store_bits(_typing: Any, words: Any, at: Any, bits: Any) -> Generated:
    """To an array of words."""

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> None:
        given = Arguments(context, builder, "words at bits", signature, values)
        place = given.vector_pointer("words", given.values["at"], _VECTOR)
        builder.store(given.values["bits"], place, align=WORD_BYTES)

    return types.void(words, types.intp, bits), generate


@intrinsic
def all_if(_typing: Any, condition: Any) -> Generated:
    """Every bit is set if the condition holds, and else none."""

    def generate(_context: Any, builder: Any, _signature: Any, values: list[Any]) -> Any:
        return everywhere(builder, builder.sext(values[0], _VECTOR.element), _VECTOR)

    return _BITS(types.boolean), generate


@intrinsic
def occupied_words(_typing: Any, bits: Any) -> Generated:
    """Bit `i` says whether word `i` has any bit set."""

    def generate(_context: Any, builder: Any, _signature: Any, values: list[Any]) -> Any:
        flags = builder.icmp_unsigned("!=", values[0], _VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(_VECTOR.count)), cgutils.intp_t)

    return types.intp(bits), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def on_bits(_typing: Any, one: Any, other: Any) -> Generated:
        def generate(_context: Any, builder: Any, _signature: Any, values: list[Any]) -> Any:
            return getattr(builder, instruction)(*values)

        return _BITS(one, other), generate

    @overload(operation)
    def _(one, other):  # type: ignore[no-untyped-def]  # numba wants the same signature twice
        return (lambda one, other: on_bits(one, other)) if one == other == _BITS else None


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
