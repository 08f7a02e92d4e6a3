"""R's flat vectors as NumPy's and pandas' arrays, by what their class says that they mean."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, from_codes, recoded
from rnnport.r.files.bare import Values, atomic
from rnnport.r.files.from_times import read_times
from rnnport.r.files.labels import without_missing_codes
from rnnport.r.files.nodes import NA_INTEGER, NULL, Attributes, Node, inherited, listed, words
from rnnport.r.files.notes import Note, keep
from rnnport.r.files.place import Place

# A list of many small objects repeats their names and levels, which pandas is slow to take in.
MAX_CACHED = 100
# The classes whose numbers mean just what they say.
_PLAIN_CLASSES = {
    *("AsIs", "array", "matrix", "numeric", "double", "integer", "logical", "noquote"),
    *("table", "xtabs", "by", "summaryDefault", "ts", "mts", "msts"),
    *("labelled", "labelled_spss", "haven_labelled", "haven_labelled_spss", "vctrs_vctr"),
    *("Surv", "poly", "basis", "bs", "ns", "logLik", "omit", "exclude"),
}
# The classes, from the packages bit and gmp, whose numbers are an encoding of other values.
_ENCODED_CLASSES = {"bitwhich", "ri", "bigz", "bigq"}


def is_encoded(classes: list[str]) -> bool:
    return not _ENCODED_CLASSES.isdisjoint(classes)


def read_vector(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """Takes from `attributes` those that the array's type implies, and adds to `note`."""
    classes = inherited(attributes)
    if "factor" in classes:
        if words(attributes["class"]) in (["factor"], ["ordered", "factor"]):
            del attributes["class"]
        levels = attributes.get("levels", NULL)
        if not levels.attributes:  # such as names
            attributes.pop("levels", None)
        values = _factor(node, words(levels), "ordered" in classes)
        if _has_both_na_levels(words(levels)):
            note["whole"] = keep(node, values)
        return values
    if "bit" in classes and "virtual" in attributes:
        values = _bits(node)
        note["whole"] = keep(node, values)
        attributes.clear()
        return values
    if attributes.keys() & {"labels", "na_values", "na_range"}:
        node = without_missing_codes(node, attributes, note)
    times = read_times(node, attributes, place, note) if classes else None
    if times is not None:
        return times
    if "integer64" in classes and node.type == "double":
        whole = node.values.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == -(2**63))
    values = atomic(node)
    unknown = [name for name in classes if name not in _PLAIN_CLASSES]
    if unknown and node.type != "character":
        if not place.in_model:
            place.warn(
                f"has the R class {unknown[0]!r}, and arrives as the numbers that R stores; "
                "r.attributes gives the rest"
            )
        if "package" in attributes.get("class", node).attributes:
            note["slots"] = keep(listed([]), values)  # which may hold something for each value
    return values


def _bits(node: Node) -> Array:
    """The package bit packs 32 logicals into each integer, starting from its lowest bit."""
    length = int(node.attributes["virtual"].attributes["Length"].values[0])
    if node.type != "integer" or not 0 <= length <= 32 * len(node.values):
        raise ValueError(f"it does not hold the {length} bits that it declares")
    packed = node.values.astype("<i4").view(np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").astype(bool)


def _has_both_na_levels(levels: Sequence[str | None]) -> bool:
    """pandas cannot tell the level that addNA makes from one that is spelled <NA>."""
    return None in levels and NA_LEVEL in levels


def _factor(node: Node, levels: list[str], ordered: bool) -> pd.Categorical:
    if node.type != "integer":
        raise ValueError(f"a factor's codes are of the type {node.type}")
    codes = np.where(node.values == NA_INTEGER, 0, node.values) - 1
    if codes.min(initial=0) < -1 or codes.max(initial=-1) >= len(levels) or 0 in node.values:
        raise ValueError("a factor has a code that is none of its levels")
    factor_type = _cached_factor_type if len(levels) <= MAX_CACHED else _factor_type
    dtype, new_codes = factor_type(tuple(levels), ordered)
    return pd.Categorical.from_codes(new_codes[codes], dtype=dtype, validate=False)


def _factor_type(
    levels: tuple[str | None, ...], ordered: bool
) -> tuple[pd.CategoricalDtype, Array]:
    """With the new code for each old one: R allowed levels to repeat before 3.4."""
    na_level = None if _has_both_na_levels(levels) else NA_LEVEL
    names = [na_level if level is None else level for level in levels]
    distinct = [name for name in dict.fromkeys(names) if name is not None]
    new_codes = recoded(np.arange(len(names) + 1), cast(list[str], names), distinct)
    return from_codes(np.empty(0, int), distinct, ordered).dtype, new_codes


_cached_factor_type = lru_cache(_factor_type)
