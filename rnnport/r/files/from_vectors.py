"""R's flat vectors as NumPy's and pandas' arrays, by what their class says that they mean."""

from functools import lru_cache

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, from_codes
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


def read_vector(node: Node, attributes: Attributes, place: Place, note: Note) -> Values:
    """Takes from `attributes` those that the array's type implies, and adds to `note`."""
    classes = inherited(attributes)
    if "factor" in classes:
        if words(attributes["class"]) in (["factor"], ["ordered", "factor"]):
            del attributes["class"]
        levels = attributes.get("levels", NULL)
        if not levels.attributes:  # such as names
            attributes.pop("levels", None)
        return _factor(node, words(levels), "ordered" in classes)
    if attributes.keys() & {"labels", "na_values", "na_range"}:
        node = without_missing_codes(node, attributes, note)
    if classes and (values := read_times(node, attributes, place, note)) is not None:
        return values
    if "integer64" in classes and node.type == "double":
        whole = node.values.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == -(2**63))
    values = atomic(node)
    if node.type != "character" and (unknown := [c for c in classes if c not in _PLAIN_CLASSES]):
        if not place.in_model:
            place.warn(
                f"has the R class {unknown[0]!r}, and arrives as the numbers that R stores; "
                "r.attributes gives the rest"
            )
        if "package" in attributes.get("class", node).attributes:
            note["slots"] = keep(listed([]), values)  # which may hold something for each value
    return values


def _factor(node: Node, levels: list[str], ordered: bool) -> pd.Categorical:
    if node.type != "integer":
        raise ValueError(f"a factor's codes are of the type {node.type}")
    codes = np.where(node.values == NA_INTEGER, 0, node.values) - 1
    if codes.min(initial=0) < -1 or codes.max(initial=-1) >= len(levels) or 0 in node.values:
        raise ValueError("a factor has a code that is none of its levels")
    factor_type = _cached_factor_type if len(levels) <= MAX_CACHED else _factor_type
    dtype, merged = factor_type(tuple(levels), ordered)
    codes = codes if merged is None else merged[codes]
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _factor_type(
    levels: tuple[str, ...], ordered: bool
) -> tuple[pd.CategoricalDtype, Array | None]:
    """With new codes for the old if levels repeat, which R allowed before 3.4 and shows as one."""
    names, merged = [NA_LEVEL if level is None else level for level in levels], None
    if len(set(names)) < len(names):
        codes, distinct = pd.factorize(np.array(names, object))
        names, merged = list(distinct), np.append(codes, -1)
    return from_codes(np.empty(0, int), names, ordered).dtype, merged


_cached_factor_type = lru_cache(_factor_type)
