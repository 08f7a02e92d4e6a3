"""SIMD vectors that obey NumPy's syntax.

A `kernel` is a Python function that runs once, while Numba compiles. Its arithmetic on `Register`s
and its `Code.loop`s are emitted as instructions; its ordinary Python loops are thereby unrolled.
So the formulas of `rnnport.net` become vector code just by being called. LLVM splits a vector that
the processor cannot hold, so the width affects only speed.
"""

# Vectors stand in for arrays, which NumPy's stubs cannot know, and Numba's have gaps.
# mypy: disable-error-code="arg-type, attr-defined, call-overload, index, list-item, return-value"

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.extending import intrinsic

from rnnport.engine.elementary import COMPOSED

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
if "+avx512f" in _FEATURES:
    VECTOR_BYTES = 64
elif "+avx" in _FEATURES:
    VECTOR_BYTES = 32
else:
    VECTOR_BYTES = 16
REGISTERS = 16 if "+sse" in _FEATURES and VECTOR_BYTES < 64 else 32

I32, I64 = ir.IntType(32), ir.IntType(64)
COMPARISONS = {np.less: "<", np.less_equal: "<=", np.greater: ">", np.greater_equal: ">="}
COMPARISONS |= {np.equal: "==", np.not_equal: "!="}
ARITHMETIC = {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.divide: "div"}
LOGIC = {np.bitwise_and: "and_", np.bitwise_or: "or_", np.invert: "not_"}
BUILT_IN = {np.sqrt: "sqrt", np.absolute: "fabs", np.rint: "rint"}

type Operand = Register | float


class Register(np.lib.mixins.NDArrayOperatorsMixin):
    """A value in the emitted code: one integer, or a vector of reals or of truths."""

    def __init__(self, code: Code, llvm: ir.Value) -> None:
        self.code = code
        self.llvm = llvm
        self.dtype = code.dtype

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *given: Operand, out: tuple[Register, ...] = ()
    ) -> Register:
        result = self.code.apply(ufunc, *given) if method == "__call__" else NotImplemented
        for target in out:  # as in x *= y
            target.llvm = result.llvm
        return out[0] if out else result

    def __array_function__(
        self, function: Callable, _: object, given: tuple, named: dict[str, object]
    ) -> Register:
        if function is np.where:
            condition, *choices = given
            return self.code.select(condition, *map(self.code.real, choices))
        return COMPOSED[function](*given, **named) if function in COMPOSED else NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on an array; use np.where")

    def clip(self, min: Operand | None = None, max: Operand | None = None) -> Register:
        clipped = self if min is None else np.maximum(self, min)
        return clipped if max is None else np.minimum(clipped, max)

    def astype(self, dtype: object) -> Register:
        """Truths as 0 and 1. A kernel has one precision, so `dtype` is not used."""
        return Register(self.code, self.code.real(self))

    def shuffle(self, other: Register, lanes: Iterable[int]) -> Register:
        picks = ir.Constant(ir.VectorType(I32, self.code.lanes), [int(k) for k in lanes])
        return Register(self.code, self.code.emit.shuffle_vector(self.llvm, other.llvm, picks))

    def power_of_two(self) -> Register:
        """2 to this whole number: 0 just below the exponent's range, and inf just above it."""
        code = self.code
        info = np.finfo(self.dtype)
        # Adding 2 ** nmant leaves the biased exponent in the lowest bits.
        bits = code.emit.bitcast((self + (2**info.nmant + info.maxexp - 1)).llvm, code.bits)
        return Register(
            code, code.emit.bitcast(code.emit.shl(bits, code.bits(info.nmant)), code.reals)
        )

    def exponent(self) -> Register:
        """floor(log2(x)), for positive x."""
        code = self.code
        info = np.finfo(self.dtype)
        bits = code.emit.lshr(code.emit.bitcast(self.llvm, code.bits), code.bits(info.nmant))
        return Register(code, code.emit.sitofp(bits, code.reals)) - (info.maxexp - 1)


class Accumulator:
    """A variable that a loop may change. LLVM keeps it in a register."""

    def __init__(self, first: Register) -> None:
        self.code = first.code
        self.place = cgutils.alloca_once(first.code.emit, first.llvm.type)
        self.value = first

    @property
    def value(self) -> Register:
        return Register(self.code, self.code.emit.load(self.place))

    @value.setter
    def value(self, value: Register) -> None:
        self.code.emit.store(value.llvm, self.place)


class Buffer:
    """An array. `buffer[i, j]` is the vector that starts there, and no bound is checked."""

    def __init__(self, code: Code, kind: types.Array, llvm: ir.Value) -> None:
        array = code.context.make_array(kind)(code.context, code.emit, llvm)
        self.code = code
        self.data = array.data
        self.item = code.context.get_data_type(kind.dtype)
        self.shape = [Register(code, n) for n in cgutils.unpack_tuple(code.emit, array.shape)]
        self.strides = [Register(code, n) for n in cgutils.unpack_tuple(code.emit, array.strides)]

    def address(self, at: tuple[Operand, ...], lanes: int = 0) -> ir.Value:
        emit = self.code.emit
        kind = ir.VectorType(self.item, lanes) if lanes else self.item
        offset = sum(k * stride for k, stride in zip(at, self.strides, strict=True))
        start = emit.bitcast(self.data, ir.IntType(8).as_pointer())
        return emit.bitcast(emit.gep(start, [self.code.whole(offset)]), kind.as_pointer())

    def __getitem__(self, at: tuple[Operand, ...]) -> Register:
        return Register(self.code, self.code.emit.load(self.address(at, self.code.lanes), align=1))

    def __setitem__(self, at: tuple[Operand, ...], value: Register) -> None:
        self.code.emit.store(self.code.real(value), self.address(at, self.code.lanes), align=1)

    def one(self, *at: Operand) -> Register:
        """One entry: an integer as it is, or a real in every lane."""
        code = self.code
        llvm = code.emit.load(self.address(at))
        if isinstance(self.item, ir.IntType):
            return Register(code, code.emit.sext(llvm, I64))
        return Register(code, code.spread(llvm))

    def ending(self, i: Operand, j: Operand) -> Register:
        """As `buffer[i, j]`, but with zeros for what lies past the row's end, which is not read."""
        code = self.code
        given = [self.address((i, j), code.lanes), I32(1), self.within(j).llvm, code.real(0)]
        return code.call(f"masked.load.{code.suffix}.p0", code.reals, given)

    def prefetch(self, *at: Operand) -> None:
        self.code.call("prefetch.p0", ir.VoidType(), [self.address(at), I32(0), I32(2), I32(1)])

    def within(self, j: Operand) -> Register:
        """Which lanes of the vector at column j lie inside the row."""
        return self.code.lane_numbers < self.shape[1] - j


class Code:
    """The function being emitted."""

    def __init__(self, context: BaseContext, emit: ir.IRBuilder, real: types.Float) -> None:
        self.context = context
        self.emit = emit
        self.scalar = real
        self.dtype = np.dtype(real.name)
        self.lanes = VECTOR_BYTES // self.dtype.itemsize
        self.reals = ir.VectorType(context.get_value_type(real), self.lanes)
        self.bits = ir.VectorType(ir.IntType(real.bitwidth), self.lanes)
        self.suffix = f"v{self.lanes}f{real.bitwidth}"
        self.lane_numbers = Register(self, self.reals([float(k) for k in range(self.lanes)]))
        self.zeros = Register(self, self.real(0))

    def whole(self, x: Operand) -> ir.Value:
        return x.llvm if isinstance(x, Register) else I64(int(x))

    def real(self, x: Operand) -> ir.Value:
        if not isinstance(x, Register):
            return self.reals([float(x)] * self.lanes)
        if x.llvm.type == I64:
            return self.spread(self.emit.sitofp(x.llvm, self.reals.element))
        if x.llvm.type == ir.VectorType(ir.IntType(1), self.lanes):
            return self.emit.select(x.llvm, self.real(1), self.real(0))
        return x.llvm if x.llvm.type == self.reals else self.emit.uitofp(x.llvm, self.reals)

    def spread(self, scalar: ir.Value) -> ir.Value:
        first = Register(self, self.emit.insert_element(self.real(0), scalar, I32(0)))
        return first.shuffle(first, [0] * self.lanes).llvm

    def select(self, condition: Register, yes: ir.Value, no: ir.Value) -> Register:
        return Register(self, self.emit.select(condition.llvm, yes, no))

    def call(self, name: str, result: ir.Type, given: list[ir.Value]) -> Register:
        kind = ir.FunctionType(result, [x.type for x in given])
        function = cgutils.get_or_insert_function(self.emit.module, kind, f"llvm.{name}")
        return Register(self, self.emit.call(function, given))

    def apply(self, ufunc: np.ufunc, *given: Operand) -> Register:
        if ufunc in COMPOSED:
            return COMPOSED[ufunc](*given)
        if ufunc is np.power and type(given[1]) is int and given[1] > 0:
            return math.prod([given[0]] * given[1])
        emit = self.emit
        if ufunc in LOGIC:
            return Register(self, getattr(emit, LOGIC[ufunc])(*map(self.whole, given)))
        whole = all(
            x.llvm.type == I64 if isinstance(x, Register) else type(x) is int for x in given
        )
        xs = [*map(self.whole if whole else self.real, given)]
        if ufunc in COMPARISONS:
            real = emit.fcmp_unordered if ufunc is np.not_equal else emit.fcmp_ordered
            return Register(self, (emit.icmp_signed if whole else real)(COMPARISONS[ufunc], *xs))
        if ufunc in (np.maximum, np.minimum):  # a NaN in the first is kept
            a, b = given
            return self.select(a < b if ufunc is np.maximum else a > b, xs[1], xs[0])
        if whole:
            return Register(self, getattr(emit, ARITHMETIC.get(ufunc, "sdiv"))(*xs))
        if ufunc in ARITHMETIC:
            return Register(self, getattr(emit, "f" + ARITHMETIC[ufunc])(*xs, flags=["contract"]))
        if ufunc in BUILT_IN:
            return self.call(f"{BUILT_IN[ufunc]}.{self.suffix}", self.reals, xs)
        return self.lane_by_lane(ufunc, *given)

    def lane_by_lane(self, ufunc: np.ufunc, *given: Operand) -> Register:
        """Any other ufunc that Numba knows: right, but no faster than on single numbers."""
        signature = self.scalar(*[self.scalar] * len(given))
        try:
            function = self.context.get_function(ufunc, signature)
        except NotImplementedError:
            raise TypeError(f"a formula uses {ufunc.__name__}, which Numba lacks") from None
        result = self.real(0)
        for k in map(I32, range(self.lanes)):
            lane = function(self.emit, [self.emit.extract_element(self.real(x), k) for x in given])
            result = self.emit.insert_element(result, lane, k)
        return Register(self, result)

    def loop(self, start: Operand, stop: Operand, step: int = 1) -> Iterator[Register]:
        with cgutils.for_range_slice(self.emit, *map(self.whole, (start, stop, step))) as (k, _):
            yield Register(self, k)

    def when(self, condition: Register) -> AbstractContextManager[None]:
        return self.emit.if_then(condition.llvm)

    def cases(self, chosen: Register, options: Iterable[int]) -> Iterator[int]:
        """Emit the loop's body for each option. Only that of the chosen one will run."""
        for option in options:
            with self.when(chosen == option):
                yield option


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Make function(code, *arrays and integers) callable from Numba, in its first array's type."""

    def call(typing: object, *kinds: types.Type) -> tuple[object, Callable]:
        def emit(context: BaseContext, builder: ir.IRBuilder, _: object, packed: list) -> object:
            builder.function.attributes.add("optsize")  # it is unrolled enough, and compiles faster
            code = Code(context, builder, kinds[0].dtype)
            given = [
                Buffer(code, kind, x)
                if isinstance(kind, types.Array)
                else Register(code, context.cast(builder, x, kind, types.int64))
                for kind, x in zip(kinds, cgutils.unpack_tuple(builder, packed[0]), strict=True)
            ]
            function(code, *given)
            return context.get_dummy_value()

        return types.none(types.StarArgTuple.from_types(kinds)), emit

    return intrinsic(call)


@intrinsic
def borrowed(typing: object, kind: types.Type) -> tuple[object, Callable]:
    """A tuple of arrays that the caller keeps alive, without the cost of counting references."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: object, given: list) -> ir.Value:
        def strip(kind: types.Type, x: ir.Value) -> ir.Value:
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, x)
                return builder.insert_value(x, array.meminfo.type(None), 0)
            for k in range(len(kind) if isinstance(kind, types.BaseTuple) else 0):
                x = builder.insert_value(x, strip(kind[k], builder.extract_value(x, k)), k)
            return x

        return strip(kind, given[0])

    return kind(kind), emit
