"""The scan's inner loops as explicit vector code, which LLVM lowers to the widest registers.

A plain loop keeps its running sum in memory, and pays a loop's set-up for every term.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

NARROW, WIDTH, WIDE = 16, 32, 128
_INT16 = ir.IntType(16)

Generated = tuple[Any, Callable[..., Any]]


class Arguments:
    """An intrinsic's arguments, by name, as the code that reads them."""

    def __init__(self, context: Any, builder: Any, names: str, signature: Any, values: Any) -> None:
        self.context, self.builder = context, builder
        self.kinds = dict(zip(names.split(), signature.args, strict=True))
        self.values = dict(zip(names.split(), values, strict=True))

    def pointer(self, array: str, position: Any, count: int = 1) -> Any:
        """To `count` items of an array, which are checked whenever numba checks its own bounds."""
        context, builder = self.context, self.builder
        view = context.make_array(self.kinds[array])(context, builder, self.values[array])
        if context.enable_boundscheck:
            for item in (position, builder.add(position, cgutils.intp_t(count - 1))):
                cgutils.do_boundscheck(context, builder, item, view.nitems)
        return builder.gep(view.data, [position])

    def vector_pointer(self, array: str, position: Any, vector: Any) -> Any:
        pointer = self.pointer(array, position, vector.count)
        return self.builder.bitcast(pointer, vector.as_pointer())


def everywhere(builder: Any, scalar: Any, vector: Any) -> Any:
    one = builder.insert_element(vector(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, vector.count)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """One of LLVM's own functions on vectors."""
    kinds = [argument.type for argument in arguments]
    name = f"llvm.{name}.v{kinds[0].count}{kinds[0].element}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, kinds), name)
    return builder.call(function, arguments)


def _summing(width: int) -> Any:
    vector = ir.VectorType(_INT16, width)

    @intrinsic
    def sum_rows(
        _typing: Any, curves: Any, at: Any, rows: Any, weight: Any, count: Any, out: Any
    ) -> Generated:
        """Store `width` sums in `out`, and return the greatest.

        Sum `i` is of `weight[k] * curves[at + rows[k] + i]` for `k` below `count`. `weight` may
        be None. Sums wrap, so the difference of two running totals is exact.
        """

        def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
            given = Arguments(
                context, builder, "curves at rows weight count out", signature, values
            )
            stored = ir.VectorType(ir.IntType(curves.dtype.bitwidth), width)
            total = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, given.values["count"]) as term:
                row = builder.sext(builder.load(given.pointer("rows", term.index)), cgutils.intp_t)
                first = builder.add(given.values["at"], row)
                source = given.vector_pointer("curves", first, stored)
                addend = builder.sext(builder.load(source, align=1), vector)
                if weight != types.none:
                    factor = builder.load(given.pointer("weight", term.index))
                    addend = builder.mul(addend, everywhere(builder, factor, vector))
                builder.store(builder.add(builder.load(total), addend), total)
            sums = builder.load(total)
            builder.store(sums, given.vector_pointer("out", cgutils.intp_t(0), vector), align=1)
            return _call(builder, "vector.reduce.smax", _INT16, sums)

        return out.dtype(curves, types.intp, rows, weight, types.intp, out), generate

    return sum_rows


sum_narrow_rows, sum_rows, sum_wide_rows = map(_summing, (NARROW, WIDTH, WIDE))


@intrinsic
def add_ramp(_typing: Any, values: Any, at: Any, base: Any, slope: Any, flat: Any) -> Generated:
    """Add `base + slope * max(0, i - flat)` to the int32 `values[at + i]`, for `i` below WIDTH."""
    vector = ir.VectorType(cgutils.int32_t, WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> None:
        given = Arguments(context, builder, "values at base slope flat", signature, values)
        base, slope, flat = (everywhere(builder, scalar, vector) for scalar in values[2:])
        run = builder.sub(vector([*range(WIDTH)]), flat)
        ramp = builder.mul(slope, _call(builder, "smax", vector, run, vector(None)))
        place = given.vector_pointer("values", given.values["at"], vector)
        added = builder.add(builder.load(place, align=4), builder.add(base, ramp))
        builder.store(added, place, align=4)

    return types.void(values, types.intp, *[types.int32] * 3), generate


@intrinsic
def copy_narrow(_typing: Any, source: Any, first: Any, target: Any, at: Any) -> Generated:
    """`target[at : at + NARROW] = source[first : first + NARROW]`, of int16."""
    vector = ir.VectorType(_INT16, NARROW)

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> None:
        given = Arguments(context, builder, "source first target at", signature, values)
        row = builder.load(given.vector_pointer("source", given.values["first"], vector), align=2)
        builder.store(row, given.vector_pointer("target", given.values["at"], vector), align=2)

    return types.void(source, types.intp, target, types.intp), generate


@intrinsic
def bits_at_least(_typing: Any, sums: Any, at: Any, least: Any) -> Generated:
    """Bit `i` says whether `sums[at + i]` reaches `least`, for `i` below WIDTH."""
    vector = ir.VectorType(_INT16, WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        given = Arguments(context, builder, "sums at least", signature, values)
        row = builder.load(given.vector_pointer("sums", given.values["at"], vector), align=2)
        reaches = builder.icmp_signed(">=", row, everywhere(builder, given.values["least"], vector))
        return builder.zext(builder.bitcast(reaches, ir.IntType(WIDTH)), cgutils.intp_t)

    return types.intp(sums, types.intp, types.int16), generate


@intrinsic
def lowest_bit(_typing: Any, bits: Any) -> Generated:
    def generate(_context: Any, builder: Any, _signature: Any, values: list[Any]) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.intp(types.intp), generate


@intrinsic
def prefetch(_typing: Any, array: Any, at: Any) -> Generated:
    """Start fetching `array[at]` from memory. A place outside the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, keep_close, is_data])

    return types.void(array, types.intp), generate
