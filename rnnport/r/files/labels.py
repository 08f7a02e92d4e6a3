"""The value labels of columns that haven read from SPSS, Stata or SAS."""

import numpy as np
import pandas as pd

from rnnport.r.factors import from_codes, level_text
from rnnport.r.files.from_vectors import atomic
from rnnport.r.files.nodes import ATOMIC, words
from rnnport.r.files.notes import from_notes, series_note


def value_labels(column: pd.Series) -> dict[float | str, str]:
    """The label of each code, those for missing answers included. Empty if there are none."""
    note = series_note(column).get("attributes", {}).get("labels")
    labels = from_notes({"labels": note})["labels"]
    if labels.type not in ATOMIC:
        return {}
    named = zip(atomic(labels).tolist(), words(labels.attributes.get("names")), strict=False)
    return {code: label for code, label in named if not pd.isna(code)}


def labelled(column: pd.Series, partly: bool = True) -> pd.Series:
    """A labelled column as a factor of its labels; a code that has none stands for itself.

    Any other column is returned as it is, and so is one whose codes were changed in Python.
    Without `partly`, a column that has a code without a label is returned as it is too.
    """
    labels, codes = value_labels(column), series_note(column).get("codes", [])
    has_label = [code in labels for code in codes]
    if not any(has_label) or not (partly or all(has_label)) or column.dtype.kind == "b":
        return column
    places = pd.Index(codes).get_indexer(column)
    if ((places < 0) & column.notna()).any():
        return column
    merged, levels = pd.factorize(np.array([labels.get(c) or level_text(c) for c in codes], object))
    factor = from_codes(np.append(merged, -1)[places], list(levels))
    return pd.Series(factor, column.index, name=column.name)
