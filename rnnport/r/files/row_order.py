"""Attributes that describe a frame's rows by position, which R's packages trust without a check.

They are dplyr's groups, data.table's key and indices, and the names of a column's cells. Once
rows have changed in Python, R would give wrong answers from them, so they must not go back.
"""

import pandas as pd

from rnnport.r.files.bare import Values
from rnnport.r.files.nodes import NULL, Attributes, inherited, strings, without, words
from rnnport.r.files.notes import digest

_GROUPED = ("grouped_df", "rowwise_df")


def fingerprint(frame: pd.DataFrame, attributes: Attributes) -> list[int]:
    """Of the columns that the groups, key and indices rest on. Empty if there are none such."""
    caches = _caches(attributes)
    if not caches:
        return []
    names = {
        *words(caches.get("sorted")),
        *words(caches.get("groups", NULL).attributes.get("names")),
    }
    indices = "".join(caches.get("index", NULL).attributes) + "__"  # each is named as __a__b
    marks = [len(frame)]
    for name, column in pd.DataFrame(frame).items():
        if name in names or f"__{name}__" in indices:
            marks += [digest([name]), digest(column)]
            if isinstance(column.dtype, pd.CategoricalDtype):  # R orders a factor by its codes
                marks.append(digest(column.cat.codes))
    return marks


def without_caches(attributes: Attributes) -> Attributes:
    classes = [name for name in inherited(attributes) if name not in _GROUPED]
    return without(attributes, *_caches(attributes)) | {"class": strings(classes)}


def order(column: Values | pd.Series, index: pd.Index) -> int:
    """Changes when a column's cells move. Those of a list are too slow to compare."""
    return digest(index if column.dtype == object else column)


def _caches(attributes: Attributes) -> Attributes:
    classes = inherited(attributes)
    names = ["sorted", "index"] if "data.table" in classes else []
    names += ["groups"] if any(name in classes for name in _GROUPED) else []
    return {name: attributes[name] for name in names if name in attributes}
