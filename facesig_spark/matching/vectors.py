"""The scan's inner loop as explicit vector code, which LLVM lowers to the widest registers at hand.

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


def _summing(width: int) -> Any:
    vector = ir.VectorType(_INT16, width)

    @intrinsic
    def sum_shifted(
        _typing: Any,
        planes: Any,
        at: Any,
        plane_of: Any,
        person: Any,
        shift: Any,
        weight: Any,
        first: Any,
        last: Any,
        out: Any,
        out_at: Any,
    ) -> tuple[Any, Callable[..., Any]]:
        """Store `width` int16 sums at `out[out_at:]`, and return the greatest.

        Sum `i` is of `weight[k] * planes[plane_of[person[k]] + shift[k] + at + i]`, `first:last`.
        `weight` may be None. Sums wrap, so the difference of two running totals is exact.
        """
        index = types.intp
        signature = types.int16(
            planes, index, plane_of, person, shift, weight, index, index, out, index
        )

        def generate(context: Any, builder: Any, _signature: Any, values: list[Any]) -> Any:
            def pointer(argument: int, position: Any) -> Any:
                array = context.make_array(signature.args[argument])(
                    context, builder, values[argument]
                )
                return builder.gep(array.data, [position])

            def number(argument: int, position: Any) -> Any:
                return builder.sext(builder.load(pointer(argument, position)), cgutils.intp_t)

            def vector_at(argument: int, position: Any) -> Any:
                return builder.bitcast(pointer(argument, position), vector.as_pointer())

            total = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, values[7], start=values[6]) as term:
                start = builder.add(number(2, number(3, term.index)), number(4, term.index))
                row = builder.load(vector_at(0, builder.add(start, values[1])), align=2)
                if weight != types.none:
                    scalar = builder.load(pointer(5, term.index))
                    one = builder.insert_element(vector(None), scalar, cgutils.int32_t(0))
                    everywhere = ir.VectorType(cgutils.int32_t, width)(None)
                    row = builder.mul(row, builder.shuffle_vector(one, one, everywhere))
                builder.store(builder.add(builder.load(total), row), total)
            builder.store(builder.load(total), vector_at(8, values[9]), align=2)
            greatest = cgutils.get_or_insert_function(
                builder.module,
                ir.FunctionType(_INT16, [vector]),
                f"llvm.vector.reduce.smax.v{width}i16",
            )
            return builder.call(greatest, [builder.load(total)])

        return signature, generate

    return sum_shifted


sum_shifted, sum_shifted_wide = _summing(WIDTH), _summing(WIDE)
