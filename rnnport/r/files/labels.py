"""The value labels of columns that haven read from SPSS, Stata or SAS."""

import numpy as np
import pandas as pd

from rnnport.r.factors import from_codes, level_text
from rnnport.r.files.bare import atomic
from rnnport.r.files.nodes import ATOMIC, NA_INTEGER, Attributes, Node, strings, vector, words
from rnnport.r.files.notes import Note, keep_cells, noted_attribute, series_note

MAX_CODES = 1000  # a labelled column with more distinct values is a measurement
_QUIET_NA = np.uint64(0x7FF80000000007A2).view(np.float64)


def without_missing_codes(node: Node, attributes: Attributes, note: Note) -> Node:
    """haven's labelled vector, with NA for the codes that stand for a missing answer."""
    if node.type not in ("integer", "double", "character"):
        return node
    values = pd.Series(atomic(node))
    missing = np.zeros(len(values), bool)
    if "na_values" in attributes:
        missing |= values.isin(pd.Series(atomic(attributes["na_values"])).dropna()).to_numpy(bool)
    if "na_range" in attributes:
        missing |= values.between(*atomic(attributes["na_range"])).to_numpy(bool, na_value=False)
    if missing.any():
        stored = node
        if node.type == "character":
            node = strings(np.where(missing, None, np.array(node.words, object)))  # type: ignore[call-overload]
        else:
            gap = NA_INTEGER if node.type == "integer" else _QUIET_NA
            node = vector(node.type, np.where(missing, gap, node.values))
        note["cells"] = keep_cells(stored, np.flatnonzero(missing), atomic(node))
    codes = values[~missing].dropna().drop_duplicates()
    if len(codes) <= MAX_CODES and not codes.isin([np.inf, -np.inf]).any():
        note["codes"] = sorted(codes.tolist())
    return node


def value_labels(column: pd.Series) -> dict[float | str, str]:
    """The labels of a column that haven read from SPSS, Stata or SAS.

    Parameters
    ----------
    column : pandas.Series
        A vector, or a column of a data frame, as `read_rds`, `load` or `data` gave it.

    Returns
    -------
    dict
        The label of each code, those for missing answers included. Empty if there are none.

    Examples
    --------
    >>> from rnnport.r.files import serialize, unserialize, with_attributes
    >>> labels = pd.Series({"Yes": 1.0, "No": 2.0})
    >>> coded = with_attributes(np.array([2.0, 1.0]), {"labels": labels})
    >>> value_labels(unserialize(serialize(coded)))
    {1.0: 'Yes', 2.0: 'No'}
    """
    labels = noted_attribute(column, "labels")
    if labels.type not in ATOMIC:
        return {}
    named = zip(atomic(labels).tolist(), words(labels.attributes.get("names")), strict=False)
    return {code: label for code, label in named if not pd.isna(code)}


def labelled(column: pd.Series, partly: bool = True) -> pd.Series:
    """A labelled column as a factor of its labels. A code that has no label stands for itself.

    Parameters
    ----------
    column : pandas.Series
        A vector, or a column of a data frame, as `read_rds`, `load` or `data` gave it.
    partly : bool
        Whether to convert a column in which only some of the codes have labels.

    Returns
    -------
    pandas.Series
        The factor. `column` is returned as it is if it has no labels, has more than 1,000
        different codes, or now holds a code that it did not have in R, as after ``column - 1``.

    Examples
    --------
    >>> from rnnport.r.files import serialize, unserialize, with_attributes
    >>> labels = pd.Series({"Yes": 1.0, "No": 2.0})
    >>> coded = with_attributes(np.array([2.0, 1.0]), {"labels": labels})
    >>> labelled(unserialize(serialize(coded))).tolist()
    ['No', 'Yes']
    """
    labels = value_labels(column)
    codes = series_note(column).get("codes", [])
    has_label = [code in labels for code in codes]
    if not any(has_label) or not (partly or all(has_label)) or column.dtype.kind == "b":
        return column
    places = pd.Index(codes).get_indexer(column)
    if ((places < 0) & column.notna()).any():
        return column
    merged, levels = pd.factorize(np.array([labels.get(c) or level_text(c) for c in codes], object))
    factor = from_codes(np.append(merged, -1)[places], list(levels))
    return pd.Series(factor, column.index, name=column.name)
