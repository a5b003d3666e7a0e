"""The scan's inner loops as explicit vector code, which LLVM lowers to the widest registers.

A plain loop keeps its running sum in memory, and pays a loop's set-up for every term.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WIDTH, WIDE = 32, 128
_INT16 = ir.IntType(16)

Generated = tuple[Any, Callable[..., Any]]


class _Arguments:
    """An intrinsic's arguments, by position, as the code that reads them."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: list[Any]) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, signature, values

    def pointer(self, array: int, position: Any) -> Any:
        view = self.context.make_array(self.kinds.args[array])
        return self.builder.gep(
            view(self.context, self.builder, self.values[array]).data, [position]
        )

    def vector_pointer(self, array: int, position: Any, vector: Any) -> Any:
        return self.builder.bitcast(self.pointer(array, position), vector.as_pointer())


def _everywhere(builder: Any, scalar: Any, vector: Any) -> Any:
    one = builder.insert_element(vector(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, vector.count)(None))


def _summing(width: int) -> Any:
    vector = ir.VectorType(_INT16, width)

    @intrinsic
    def sum_rows(
        _typing: Any, planes: Any, at: Any, rows: Any, weight: Any, count: Any, out: Any
    ) -> Generated:
        """Store `width` int16 sums in `out`, and return the greatest.

        Sum `i` is of `weight[k] * planes[at + rows[k] + i]` for `k` below `count`. `weight` may
        be None. Sums wrap, so the difference of two running totals is exact.
        """

        def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
            given = _Arguments(context, builder, signature, values)
            total = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, values[4]) as term:
                row = builder.sext(builder.load(given.pointer(2, term.index)), cgutils.intp_t)
                source = given.vector_pointer(0, builder.add(values[1], row), vector)
                addend = builder.load(source, align=2)
                if weight != types.none:
                    factor = builder.load(given.pointer(3, term.index))
                    addend = builder.mul(addend, _everywhere(builder, factor, vector))
                builder.store(builder.add(builder.load(total), addend), total)
            sums = builder.load(total)
            builder.store(sums, given.vector_pointer(5, cgutils.intp_t(0), vector), align=2)
            greatest = cgutils.get_or_insert_function(
                builder.module,
                ir.FunctionType(_INT16, [vector]),
                f"llvm.vector.reduce.smax.v{width}i16",
            )
            return builder.call(greatest, [sums])

        return types.int16(planes, types.intp, rows, weight, types.intp, out), generate

    return sum_rows


sum_rows, sum_wide_rows = _summing(WIDTH), _summing(WIDE)


@intrinsic
def bits_at_least(_typing: Any, sums: Any, at: Any, bar: Any) -> Generated:
    """Bit `i` says whether `sums[at + i]` reaches `bar`, for `i` below WIDTH."""
    vector = ir.VectorType(_INT16, WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        given = _Arguments(context, builder, signature, values)
        row = builder.load(given.vector_pointer(0, values[1], vector), align=2)
        reaches = builder.icmp_signed(">=", row, _everywhere(builder, values[2], vector))
        return builder.zext(builder.bitcast(reaches, ir.IntType(WIDTH)), cgutils.intp_t)

    return types.intp(sums, types.intp, types.int16), generate


@intrinsic
def lowest_bit(_typing: Any, bits: Any) -> Generated:
    def generate(_context: Any, builder: Any, _signature: Any, values: list[Any]) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.intp(types.intp), generate
