"""A step's operations, recorded once as calls to NumPy's inner loops and then replayed.

Replay needs no Python and no GIL. It calls the very loops that NumPy would, so its results are
equal to the last bit. NumPy offers the loops for this use: see ``ufunc._get_strided_loop``.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.net.operations import gate, larger, row_max
from rnnport.net.updates import Update

# One row of a table is one call of a loop, made REPEATS times.
MAX_OPERANDS = 6
LOOP, CONTEXT, EXTRA, REPEATS, WAIT = range(5)
ADDRESSES, SOURCES, JUMPS, SIZES, STRIDES, WIDTH = range(5, 6 + 5 * MAX_OPERANDS, MAX_OPERANDS)
WIDTH += 3  # matmul has nine strides

# Fewer values than this are not worth sharing between threads.
SHARE_FROM = 4096
_CAPSULE = b"numpy_1.24_ufunc_call_info"

Operation = tuple[Any, tuple[Array, ...]]


@cache
def _numpy_loop(ufunc: Any, dtype: Any) -> tuple[Sequence[int], object]:
    """A loop's address and its two arguments, with the capsule that keeps them alive."""
    _, capsule = ufunc._resolve_dtypes_and_context((dtype,) * ufunc.nargs)
    ufunc._get_strided_loop(capsule)
    opener = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_ssize_t), ctypes.py_object, ctypes.c_char_p)
    return opener(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, _CAPSULE)[:3], capsule


@cache
def can_replay() -> bool:
    """NumPy versions this interface by the capsule's name. Without it, steps run from Python."""
    try:
        _numpy_loop(np.matmul, np.dtype(float))
    except (AttributeError, ValueError):
        return False
    return ctypes.sizeof(ctypes.c_ssize_t) == 8


def _loop(function: Any, dtype: Any) -> Sequence[int]:
    if isinstance(function, np.ufunc):
        return _numpy_loop(function, dtype)[0]
    from rnnport.net import native

    return native.kernel(function, dtype).address, 0, 0


def _elementary(function: Any, operands: tuple[Array, ...]) -> Iterator[Operation]:
    if function is larger:
        yield np.maximum, operands
    elif function is row_max:
        z, out = operands
        yield np.positive, (z[:, :1], out)
        yield from ((np.maximum, (out, z[:, k : k + 1], out)) for k in range(1, z.shape[1]))
    elif isinstance(function, Update):
        yield from ((function.rule, run) for run in function.runs(*operands))
    else:
        yield function, operands


def _shaped(function: Any, operands: tuple[Array, ...]) -> tuple[list[Array], bool]:
    """Views whose first axis is repeated over, and whether threads should share that axis."""
    if function is np.matmul:
        stack = operands[2].shape[:-2] or (1, 1)
        return [np.broadcast_to(a, stack + a.shape[-2:]) for a in operands], stack[0] > 1
    if not isinstance(function, np.ufunc) and function is not gate:
        return [a[:, None] for a in operands], len(operands[0]) >= SHARE_FROM
    arrays = [np.atleast_2d(a) for a in np.broadcast_arrays(*operands)]
    if arrays[-1].shape[1] == 1 or arrays[-1].strides[0] < arrays[-1].strides[1]:
        arrays = [a.T for a in arrays]
    return arrays, arrays[-1].size >= SHARE_FROM


def _row(function: Any, arrays: list[Array], origins: list[tuple[int, int]], dtype: Any) -> Array:
    n = len(arrays)
    if function is np.matmul:
        repeats, (a, b, _) = len(arrays[0]), arrays
        sizes = [*a.shape[1:], b.shape[3]]
        strides = [x.strides[1] for x in arrays] + [s for x in arrays for s in x.strides[2:]]
    else:
        repeats, length = arrays[0].shape
        sizes, strides = [length], [x.strides[1] for x in arrays]
        if length == 1:
            repeats, sizes, strides = 1, [repeats], [x.strides[0] for x in arrays]
        elif all(x.strides[0] == length * x.strides[1] for x in arrays):
            repeats, sizes = 1, [repeats * length]
    row = np.zeros(WIDTH, np.int64)
    row[:WAIT] = *_loop(function, dtype), repeats if arrays[0].size else 0
    row[ADDRESSES:][:n] = [x.ctypes.data - at for x, (_, at) in zip(arrays, origins, strict=True)]
    row[SOURCES:][:n] = [source for source, _ in origins]
    row[JUMPS:][:n] = [x.strides[0] for x in arrays]
    row[SIZES:][: len(sizes)] = sizes
    row[STRIDES:][: len(strides)] = strides
    return row


class Tape:
    """`step(do, *block)` as a table for each lane. Any block laid out like this one can follow."""

    def __init__(self, step: Callable[..., None], block: Sequence[Any], lanes: int) -> None:
        recorded: list[Operation] = []
        step(lambda function, *operands: recorded.extend(_elementary(function, operands)), *block)
        # An address within the block is kept relative to it. Source 0 is memory that stays put.
        bounds = [(0, 0) if a is None else np.lib.array_utils.byte_bounds(a) for a in block]

        def origin(array: Array) -> tuple[int, int]:
            at = array.ctypes.data
            inside = ((k + 1, low) for k, (low, high) in enumerate(bounds) if low <= at < high)
            return next(inside, (0, 0))

        self.tables = np.zeros((lanes, len(recorded), WIDTH), np.int64)
        self.buffers = []  # the tables hold bare addresses
        shares = []
        for i, (function, operands) in enumerate(recorded):
            dtype = operands[0].dtype
            assert all(a.dtype == dtype and a.flags.aligned for a in operands)
            origins = [origin(a) for a in operands]
            self.buffers += [a for a, (k, _) in zip(operands, origins, strict=True) if k == 0]
            arrays, shared = _shaped(function, operands)
            n, ways = len(arrays[0]), lanes if shared else 1
            for lane in range(ways):
                part = slice(n * lane // ways, n * (lane + 1) // ways)
                self.tables[lane, i] = _row(function, [a[part] for a in arrays], origins, dtype)
            shares.append(ways > 1)
        # Lanes wait for one another on both sides of anything that they share.
        self.tables[:, :, WAIT] = shares | np.roll(shares, -1)
