"""The S4 classes of R's package Matrix, as SciPy's sparse arrays and NumPy's, and back.

A class such as dgCMatrix is named by its values (double, logical, or n for a pattern), its
shape (general, symmetric, triangular) and its storage (by Column, Row or Triplet, or dense).
"""

import re
import sys
from typing import TypeGuard

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse import sparray

from rnnport.arrays import Array
from rnnport.r.files.bare import atomic, floats
from rnnport.r.files.limits import MAX_LENGTH
from rnnport.r.files.nodes import NULL, Attributes, Node, first_word, listed, strings, vector, words
from rnnport.r.files.to_vectors import plain_vector

type Matrix = sparray | DenseMatrix

_CLASS = re.compile(r"([dln](?:[gst][CRT]|ge|sy|sp|tr|tp|di)|dp[opCRT]|cor|cop|pcor|ind|p)Matrix")
_ALIASES = {"cor": "dsy", "dpo": "dsy", "cop": "dsp", "pcor": "dsp", "dpp": "dsp", "p": "ind"}
_OLD_CHOLESKY = {"Cholesky": "dtr", "pCholesky": "dtp"}  # triangular matrices before Matrix 1.6


class DenseMatrix(np.ndarray):
    """A NumPy array with R's `dimnames`. What is computed from it has none."""

    dimnames: list[list[str] | None] | None = None
    r_node: Node | None = None

    def __array_wrap__(  # type: ignore[override]
        self, array: Array, context: object = None, return_scalar: bool = False
    ) -> Array:
        return np.asarray(array)[()]  # a plain array, or a number


def form_of(node: Node) -> str | None:
    """The first letters of the class, if it is a matrix."""
    name = first_word(node.attributes.get("class"))
    if name in _OLD_CHOLESKY and "diag" in node.attributes:
        return _OLD_CHOLESKY[name]
    match = _CLASS.fullmatch(name)
    return match and _ALIASES.get(match[1], match[1].replace("dp", "ds"))


def is_sparse(obj: object) -> TypeGuard[sparray]:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(obj)


def read_matrix(node: Node, form: str) -> Matrix:
    slots = node.attributes
    rows, columns = slots["Dim"].values.tolist()
    if max(rows, columns) > MAX_LENGTH and form[1:] != "gT":
        raise ValueError(f"it has {rows:,} x {columns:,} cells; a side's limit is {MAX_LENGTH:,}")
    is_dense = form[1:] in ("ge", "sy", "sp", "tr", "tp")
    matrix = (_dense if is_dense else _sparse)(slots, form, (rows, columns))
    names = [words(axis) or None for axis in slots["Dimnames"].items]
    matrix.dimnames = [names[1] or names[0]] * 2 if form[1] == "s" else names
    matrix.r_node = node
    return matrix


def _entries(slots: Attributes, form: str) -> Array:
    """Logicals become booleans or, if one is NA, floats. In a pattern NA means true."""
    if form[0] == "d":
        return np.array(atomic(slots["x"]))
    numbers = floats(slots["x"])
    return numbers if form[0] == "l" and np.isnan(numbers).any() else numbers != 0


def _dense(slots: Attributes, form: str, shape: tuple[int, int]) -> DenseMatrix:
    x = _entries(slots, form)
    if form[1] == "g":
        return x.reshape(shape, order="F").view(DenseMatrix)
    n = shape[0]
    is_packed = form[2] == "p"
    if len(x) != (n * (n + 1) // 2 if is_packed else n * n):
        raise ValueError(f"it has {len(x)} values for the dimensions {list(shape)}")
    # R stores by columns, so the transpose is filled.
    stored = (
        np.tri(n, dtype=bool) if words(slots["uplo"]) == ["U"] else ~np.tri(n, k=-1, dtype=bool)
    )
    full = np.zeros((n, n), x.dtype)
    full[stored] = x if is_packed else x.reshape(n, n)[stored]
    if form[1] == "s":
        full = np.where(stored, full, full.T)
    elif words(slots["diag"]) == ["U"]:
        np.fill_diagonal(full, 1)
    return full.T.view(DenseMatrix)


def _sparse(slots: Attributes, form: str, shape: tuple[int, int]) -> sparray:
    is_unit = words(slots.get("diag")) == ["U"]
    if form == "ind":
        targets = slots["perm"].values - 1
        sources = np.arange(len(targets))
        by_row = "margin" not in slots or slots["margin"].values[0] == 1
        positions = (sources, targets) if by_row else (targets, sources)
        return sparse.csr_array((np.ones(len(targets), bool), positions), shape)
    if form[1:] == "di":
        dtype = float if form[0] == "d" else bool
        x = np.ones(shape[0], dtype) if is_unit else _entries(slots, form)
        return sparse.csc_array((x, (np.arange(len(x)),) * 2), shape)
    indices = slots["j" if form[2] == "R" else "i"].values.copy()
    x = np.ones(len(indices), bool) if form[0] == "n" else _entries(slots, form)
    if form[2] == "T":
        matrix = sparse.coo_array((x, (indices, slots["j"].values.copy())), shape)
    else:
        kind = sparse.csc_array if form[2] == "C" else sparse.csr_array
        matrix = kind((x, indices, slots["p"].values.copy()), shape)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("its slot p does not rise")
        matrix.check_format()  # SciPy's compiled code trusts the indices
    if form[1] == "s":
        mirror = (sparse.triu(matrix, 1) + sparse.tril(matrix, -1)).T
        return (matrix + mirror).asformat(matrix.format)
    if is_unit:
        return (matrix + sparse.eye_array(shape[0], dtype=x.dtype)).asformat(matrix.format)
    return matrix


def write_matrix(matrix: Matrix) -> Node:
    """The object that was read, if it is unchanged, and otherwise a general matrix."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise TypeError("a sparse matrix for R needs two dimensions, and real numbers or booleans")
    general = _general(matrix)
    original = getattr(matrix, "r_node", None)
    if original is not None:
        before = _general(read_matrix(original, form_of(original) or ""))
        if _contents(before) == _contents(general):
            return original
    return general


def _contents(matrix: Node) -> list[object]:
    numbers = [
        slot.values.tobytes() for slot in matrix.attributes.values() if slot.values is not None
    ]
    return [*numbers, *(axis.words for axis in matrix.attributes["Dimnames"].items)]


def _general(matrix: Matrix) -> Node:
    given = getattr(matrix, "dimnames", None) or [None, None]
    axes = [
        strings(map(str, names)) if names is not None and len(names) == n else NULL
        for names, n in zip(given, matrix.shape, strict=True)
    ]
    slots = {
        "Dim": vector("integer", matrix.shape),
        "Dimnames": listed(axes),
        "factors": listed([]),
    }
    if isinstance(matrix, np.ndarray):
        storage = "e"
        x = np.asarray(matrix).ravel("F")
    else:
        matrix = matrix.tocsc(copy=True)
        matrix.sum_duplicates()
        storage = "C"
        x = matrix.data
        slots |= {"i": vector("integer", matrix.indices), "p": vector("integer", matrix.indptr)}
    kind = "l" if x.dtype == bool else "d"
    slots["x"] = plain_vector(x if kind == "l" else x.astype(float), "a matrix")
    slots["class"] = strings([f"{kind}g{storage}Matrix"], {"package": strings(["Matrix"])})
    return Node("S4", slots)
