"""What Numba compiles: the loop that replays a tape, and two formulas that NumPy cannot fuse."""

import ctypes
import sys
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import register_jitable

from rnnport.arrays import Array
from rnnport.net import operations, updates
from rnnport.net.penalty import mean_gradient
from rnnport.net.tape import (
    ADDRESSES,
    CONTEXT,
    EXTRA,
    JUMPS,
    LOOP,
    MAX_OPERANDS,
    REPEATS,
    SIZES,
    SOURCES,
    STRIDES,
    WAIT,
)

# Each lane's count of barriers passed has a cache line to itself. The last line cancels the replay.
LINE = 16
SPINS_BEFORE_YIELDING = 50_000  # some tens of microseconds

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield
_GIVE_WAY = ctypes.cast(_give_way, ctypes.c_void_p).value
intrinsic: Any = numba.extending.intrinsic  # its stubs keep the typing context as an argument
_WORD = ir.IntType(64)
_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True}

for _formula in (operations.gated, mean_gradient, updates.flushed, updates.sgd, updates.adam):
    register_jitable(**_OPTIONS)(_formula)


@intrinsic
def _call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at an address, with a tuple of pointers."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = [builder.extract_value(values[1], k) for k in range(len(arguments))]
        kind = ir.FunctionType(ir.IntType(32), [_WORD] * len(words))
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), words)

    return numba.int32(numba.int64, arguments), build


@intrinsic
def _pointer(typing: Any, address: Any, element: Any) -> Any:
    kind = numba.types.CPointer(element.instance_type)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(kind))

    return kind(numba.int64, element), build


@intrinsic
def _publish(typing: Any, address: Any, value: Any) -> Any:
    """Store a value, after every earlier write."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.atomic_rmw(
            "xchg", builder.inttoptr(values[0], _WORD.as_pointer()), values[1], "release"
        )
        return context.get_dummy_value()

    return numba.void(numba.int64, numba.int64), build


@intrinsic
def _observe(typing: Any, address: Any) -> Any:
    """Load a value, before any later read."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(values[0], _WORD.as_pointer()), "acquire", 8)

    return numba.int64(numba.int64), build


def run(tables: Array, sources: Array, n_blocks: int, pool: Any) -> None:
    """Replay on each block. Source k of block b is at sources[0, k] + b * sources[1, k]."""
    n_lanes = len(tables)
    counters = np.zeros((n_lanes + 1, LINE), np.int64)

    def lane(k: int) -> None:
        _replay(tables, k, sources, n_blocks, counters, np.empty(LINE, np.int64))

    others: list[Any] = []
    try:
        others += (pool.submit(lane, k) for k in range(1, n_lanes))
        lane(0)
        for other in others:
            other.result()
    except BaseException:
        # After Ctrl-C no lane may wait for one that never began, nor outlive the arrays it uses.
        counters[-1] = 1
        if pool is not None:
            pool.shutdown()
        raise


@numba.njit(nogil=True)
def _replay(
    tables: Any, lane: int, sources: Any, n_blocks: int, counters: Any, scratch: Any
) -> None:
    n_lanes, n_rows, width = tables.shape
    first = numba.int64(tables.ctypes.data) + 8 * lane * n_rows * width
    sync, data, passed = numba.int64(counters.ctypes.data), numba.int64(scratch.ctypes.data), 0
    for block in range(n_blocks):
        for i in range(n_rows):
            at = first + 8 * i * width
            row = _pointer(at, numba.int64)
            for repeat in range(row[REPEATS]):
                for k in range(MAX_OPERANDS):
                    source = row[SOURCES + k]
                    base = sources[0, source] + block * sources[1, source]
                    scratch[k] = base + row[ADDRESSES + k] + repeat * row[JUMPS + k]
                _call(row[LOOP], (row[CONTEXT], data, at + 8 * SIZES, at + 8 * STRIDES, row[EXTRA]))
            if row[WAIT]:
                passed += 1
                _publish(sync + 8 * LINE * lane, passed)
                for other in range(n_lanes):
                    spins = 0
                    while _observe(sync + 8 * LINE * other) < passed:
                        spins += 1
                        if spins > SPINS_BEFORE_YIELDING:
                            if _observe(sync + 8 * LINE * n_lanes):
                                return
                            _call(_GIVE_WAY, ())


@cache
def kernel(function: Any, dtype: Any) -> Any:
    """`gate` or an update rule, as a loop with NumPy's signature over contiguous operands."""
    real, formula = numba.from_dtype(dtype), operations.gated

    def gate(context: int, data: Any, sizes: Any, strides: int, extra: int) -> int:
        x, by = _pointer(data[0], real), _pointer(data[1], real)
        for i in range(sizes[0]):
            x[i] = formula(x[i], by[i])
        return 0

    def update(context: int, data: Any, sizes: Any, strides: int, extra: int) -> int:
        theta, summed = _pointer(data[0], real), _pointer(data[1], real)
        first, second = _pointer(data[2], real), _pointer(data[3], real)
        decay, c = _pointer(data[4], real)[0], _pointer(data[5], real)
        share, constants = c[0], (c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8])
        for i in range(sizes[0]):
            g = mean_gradient(summed[i], theta[i], share, decay)
            theta[i], first[i], second[i] = function(theta[i], g, first[i], second[i], constants)
        return 0

    words = numba.types.CPointer(numba.int64)
    signature = numba.int32(numba.int64, words, words, numba.int64, numba.int64)
    return numba.cfunc(signature, error_model="numpy")(
        gate if function is operations.gate else update
    )
