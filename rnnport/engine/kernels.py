"""The innermost loops. Matrices are padded, so that a row is a whole number of vectors.

A product is `out = start + a @ b`. `start` has as many rows as `out`, or one for all, or none.
"""

# Vectors stand in for arrays, which NumPy's stubs cannot know.
# mypy: disable-error-code="arg-type, assignment, call-overload, operator"

from collections.abc import Iterator

import numpy as np
from llvmlite import ir

from rnnport.engine.formulas import BINARY, UNARY, UPDATES
from rnnport.engine.vectors import I32, I64, REGISTERS, Accumulator, Buffer, Code, Register, kernel
from rnnport.net.dropout import mask
from rnnport.net.penalty import mean_gradient
from rnnport.net.updates import StepConstants

# The rows of a workspace's memory: the weights, the two moments, and then each part's gradient.
THETA, FIRST, SECOND, GRADIENTS = range(4)

# For each byte, the positions of its set bits.
SET_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, 1, "stable").astype(np.int32)


def _panels(code: Code, matrix: Buffer, widest: int) -> Iterator[list[Register]]:
    """The first columns of each run of up to `widest` vectors."""
    for j in code.loop(0, matrix.shape[1], widest * code.lanes):
        left = (matrix.shape[1] - j + (code.lanes - 1)) // code.lanes
        for width in code.cases(np.minimum(left, widest), range(1, widest + 1)):
            yield [j + k * code.lanes for k in range(width)]


def _vectors(code: Code, matrix: Buffer) -> Iterator[tuple[Register, Register]]:
    for j in code.loop(0, matrix.shape[1], code.lanes):
        for i in code.loop(0, matrix.shape[0]):
            yield i, j


def _starting(
    code: Code, start: Buffer, places: list[tuple[Register, Register]]
) -> list[Accumulator]:
    sums = [Accumulator(code.zeros) for _ in places]
    with code.when(start.shape[0] > 0):
        for cell, (i, j) in zip(sums, places, strict=True):
            cell.value = start[np.minimum(i, start.shape[0] - 1), j]
    return sums


@kernel
def dense_product(code: Code, out: Buffer, a: Buffer, b: Buffer, start: Buffer) -> None:
    """A tile of `out` fills three quarters of the registers. `a` may have any strides."""
    for columns in _panels(code, out, REGISTERS // 8):
        height = min(8, REGISTERS * 3 // 4 // len(columns))
        for top in code.loop(0, out.shape[0], height):
            # A tile that overhangs does the last row several times, to the same result.
            rows = [np.minimum(top + r, out.shape[0] - 1) for r in range(height)]
            places = [(i, j) for i in rows for j in columns]
            sums = _starting(code, start, places)
            for k in code.loop(0, a.shape[1]):
                a.prefetch(top + 2 * height + (k & 7), k)  # a later tile's rows, in turn
                right = [b[k, j] for j in columns]
                cells = iter(sums)
                for left in (a.one(i, k) for i in rows):
                    for vector in right:
                        next(cells).value += left * vector
            for place, cell in zip(places, sums, strict=True):
                out[place] = cell.value


@kernel
def sparse_product(
    code: Code,
    out: Buffer,
    bounds: Buffer,
    indices: Buffer,
    values: Buffer,
    b: Buffer,
    start: Buffer,
) -> None:
    """`a` is a CSR matrix. Part of a row of `out` stays in registers while its values pass."""
    for columns in _panels(code, out, 8):
        unroll = max(1, 6 // len(columns))  # separate sums, so that no addition waits for the last
        for i in code.loop(0, out.shape[0]):
            first, stop = bounds.one(i), bounds.one(i + 1)
            sums = [_starting(code, start, [(i, j) for j in columns])]
            sums += [[Accumulator(code.zeros) for _ in columns] for _ in range(1, unroll)]
            even = first + (stop - first) // unroll * unroll
            loops = [(first, even, unroll)]
            if unroll > 1:
                loops.append((even, stop, 1))
            for low, high, step in loops:
                for p in code.loop(low, high, step):
                    for u in range(step):
                        k, left = indices.one(p + u), values.one(p + u)
                        for cell, j in zip(sums[u], columns, strict=True):
                            cell.value += left * b[k, j]
            for j, *cells in zip(columns, *sums, strict=True):
                out[i, j] = sum(cell.value for cell in cells)


@kernel
def scatter(
    code: Code, out: Buffer, bounds: Buffer, indices: Buffer, values: Buffer, b: Buffer
) -> None:
    """out += a.T @ b, for the CSR matrix `a`."""
    for columns in _panels(code, out, 4):
        for k in code.loop(0, b.shape[0]):
            for j in columns:
                b.prefetch(k + 8, j)
            right = [b[k, j] for j in columns]
            for p in code.loop(bounds.one(k), bounds.one(k + 1)):
                i, left = indices.one(p), values.one(p)
                for j, vector in zip(columns, right, strict=True):
                    out[i, j] += left * vector


@kernel
def transpose(code: Code, out: Buffer, a: Buffer) -> None:
    """A square of vectors at a time, by perfect shuffles. `out` has rows to spare."""
    n = code.lanes
    halves = np.arange(2 * n).reshape(2, n).T.reshape(2, n)
    for i in code.loop(0, a.shape[0], n):
        for j in code.loop(0, a.shape[1], n):
            rows = [a[np.minimum(i + r, a.shape[0] - 1), j] for r in range(n)]
            for _ in range(n.bit_length() - 1):
                rows = [rows[r].shuffle(rows[r + n // 2], h) for r in range(n // 2) for h in halves]
            for r in range(n):
                out[j + r, i] = np.where(out.within(i), rows[r], 0)


@kernel
def column_sums(code: Code, out: Buffer, a: Buffer, start: Buffer) -> None:
    for columns in _panels(code, out, 4):
        sums = _starting(code, start, [(out.shape[0] - 1, j) for j in columns])
        for i in code.loop(0, a.shape[0]):
            for cell, j in zip(sums, columns, strict=True):
                cell.value += a[i, j]
        for cell, j in zip(sums, columns, strict=True):
            out[0, j] = cell.value


@kernel
def unary(code: Code, out: Buffer, number: Register, a: Buffer) -> None:
    """The padding is zeroed, so that the weights in it never move."""
    for formula in UNARY.cases(code, number):
        for i, j in _vectors(code, out):
            out[i, j] = np.where(out.within(j), formula(a[i, j]), 0)


@kernel
def binary(code: Code, out: Buffer, number: Register, a: Buffer, b: Buffer) -> None:
    for formula in BINARY.cases(code, number):
        for i, j in _vectors(code, out):
            out[i, j] = np.where(out.within(j), formula(a[i, j], b[i, j]), 0)


@kernel
def log_normalise(code: Code, out: Buffer, z: Buffer) -> None:
    """In two short loops, so that the processor can work on several columns at once."""
    for j in code.loop(0, z.shape[1], code.lanes):
        largest = Accumulator(z[0, j])
        for i in code.loop(1, z.shape[0]):
            largest.value = np.maximum(largest.value, z[i, j])
        for i in code.loop(0, z.shape[0]):
            out[i, j] = z[i, j] - largest.value
    for j in code.loop(0, z.shape[1], code.lanes):
        total = Accumulator(code.zeros)
        for i in code.loop(0, z.shape[0]):
            total.value += np.exp(out[i, j])
        log_total = np.log(total.value)
        for i in code.loop(0, z.shape[0]):
            out[i, j] -= log_total


@kernel
def right_answers(code: Code, out: Buffer, z: Buffer, classes: Buffer) -> None:
    """1 for each column of z whose first largest entry is in the row that `classes` names."""
    for j in code.loop(0, z.shape[1], code.lanes):
        largest = Accumulator(z[0, j])
        best = Accumulator(code.zeros)
        for i in code.loop(1, z.shape[0]):
            best.value = np.where(z[i, j] > largest.value, i, best.value)
            largest.value = np.maximum(largest.value, z[i, j])
        out[0, j] = best.value == classes.ending(0, j)


@kernel
def update(
    code: Code, memory: Buffer, parts: Buffer, number: Register, step: Buffer, decay: Buffer
) -> None:
    """One step on a run of weights that share a decay. Their gradient is the sum of `parts`."""
    constants = StepConstants(*(step.one(k) for k in range(len(StepConstants._fields))))
    penalty = decay.one(0)
    for rule in UPDATES.cases(code, number):
        for j in code.loop(0, memory.shape[1], code.lanes):
            summed = Accumulator(parts[0, j])
            for part in code.loop(1, parts.shape[0]):
                summed.value += parts[part, j]
            g = mean_gradient(summed.value, memory[THETA, j], constants.share, penalty)
            memory[THETA, j], memory[FIRST, j], memory[SECOND, j] = rule(
                memory[THETA, j], g, memory[FIRST, j], memory[SECOND, j], constants
            )


@kernel
def read_rows(code: Code, out: Buffer, X: Buffer, order: Buffer, scaling: Buffer) -> None:
    """(X[order] - scaling[0]) * scaling[1]. X alone is not padded."""
    whole = X.shape[1] // code.lanes * code.lanes
    ahead = 4 + 512 // (X.shape[1] + 1)  # how many rows early to prefetch
    for i in code.loop(0, out.shape[0]):
        row = order.one(i)
        coming = order.one(np.minimum(i + ahead, order.shape[0] - 1))
        for j in code.loop(0, whole, code.lanes):
            X.prefetch(coming, j)
            out[i, j] = (X[row, j] - scaling[0, j]) * scaling[1, j]
        with code.when(whole < X.shape[1]):
            X.prefetch(coming, whole)
            X.prefetch(coming, X.shape[1] - 1)
            out[i, whole] = (X.ending(row, whole) - scaling[0, whole]) * scaling[1, whole]


@kernel
def read_answers(code: Code, out: Buffer, y: Buffer, one_hot: Register) -> None:
    """`y` has a row for each of out's, or one for all. If `one_hot`, it holds classes."""
    for i, j in _vectors(code, out):
        given = y.ending(np.minimum(i, y.shape[0] - 1), j)
        out[i, j] = np.where(one_hot > 0, given == i, given)


@kernel
def read_mask(code: Code, out: Buffer, draws: Buffer, keep: Buffer) -> None:
    """`draws` has columns to spare."""
    for at in _vectors(code, out):
        out[at] = mask(draws[at] * 1.0, keep.one(0))


@kernel
def find_values(code: Code, row: Buffer, bounds: Buffer, indices: Buffer, set_bits: Buffer) -> None:
    """Append a row's indices to a CSR matrix, eight entries at a time and with no branch."""
    emit = code.emit
    eight = ir.VectorType(I32, 8)
    size = min(8, code.lanes)
    count = Accumulator(bounds.one(0))
    offset = Accumulator(Register(code, eight(0)))
    for j in code.loop(0, row.shape[1], code.lanes):
        wanted = (row[0, j] != 0) & row.within(j)
        bits = emit.zext(emit.bitcast(wanted.llvm, ir.IntType(code.lanes)), I64)
        for shift in range(0, code.lanes, size):
            byte = Register(code, emit.lshr(bits, I64(shift))) & 255
            found = emit.load(set_bits.address((byte, 0), 8), align=4)
            emit.store(emit.add(found, offset.value.llvm), indices.address((count.value,), 8), 4)
            offset.value = Register(code, emit.add(offset.value.llvm, eight(size)))
            count.value += code.call("ctpop.i64", I64, [byte.llvm])
    emit.store(count.value.llvm, bounds.address((1,)))
