"""A column's kind, and its values as that kind. Training and predicting both read through here."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.collation import collated
from rnnport.r.factors import factor
from rnnport.r.formula.values import kind_of
from rnnport.tables import values
from rnnport.tables.options import folded
from rnnport.tables.table import Part

_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_FAMILIES = {"time": "date", "factor": "text"}
_CODE = re.compile(r"0\d+|\d{16,}")  # as a number, it would lose digits


def column_kind(part: Part, place: int, codes: bool = True) -> str:
    """What most of the column is. With `codes`, a column with a word such as 007 is text."""
    if (typed := part.typed(place)) is not None:
        return kind_of(typed)
    texts = (words := part.words(place)).categories
    known = words.codes[np.append(~texts.isin(values.MISSING), False)[words.codes]]
    sample = texts[known[:: 1 + len(known) // 1000]].tolist()  # enough to tell what most of it is
    if sample and all(w.lower() in ("true", "false") or w in values.MISSING for w in texts):
        return "logical"
    for kind, pattern in (("date", values.LIKE_A_DATE), ("number", values.LIKE_A_NUMBER)):
        if values.mostly(pattern.fullmatch, sample):
            return "text" if codes and any(map(_CODE.fullmatch, texts)) else kind
    return "text" if len(texts) else "number"


def read_as(part: Part, place: int, kind: str) -> tuple[pd.Series, Array]:
    """The column as `kind`, and the rows whose cells cannot be read so. Those are missing."""
    reader, name = part.reader, part.names.columns[place]
    column, family, unread = part.typed(place), _FAMILIES.get(kind, kind), np.empty(0, int)
    if family == "text":
        return pd.Series(part.words(place)), unread
    if column is None or _FAMILIES.get(found := kind_of(column), found) != family:
        words = part.words(place)
        texts = words.categories.tolist()
        if family == "date":
            read = reader.dates(texts, name)
        elif family == "logical":
            read = pd.Series([_TRUTHS.get(word.lower()) for word in texts], dtype="boolean")
        else:
            read = pd.Series(values.numbers(texts, reader.mark_of(texts, name)))
        # Quotes make NA a word, but not among numbers or dates.
        bad = read.isna().to_numpy() & ~words.categories.isin(values.MISSING)
        column = pd.Series(read.array.take(words.codes, allow_fill=True))
        unread = np.flatnonzero(np.append(bad, False)[words.codes])
    if family == "number" and reader.na:
        column = column.mask(column.isin(reader.na_numbers))
    return column, unread


def read_column(part: Part, place: int, codes: bool = True) -> pd.Series:
    """The column as its own kind. A few words among numbers or dates are an error."""
    kind, name = column_kind(part, place, codes), part.names.columns[place]
    column, unread = read_as(part, place, kind)
    for row in unread[:1]:
        word = f"{part.words(place)[row]!r:.40}"
        advice = f"--na {word} if that means missing, --factor {name!r} if these are categories"
        mend = "Remove the units" if re.search("[$€£%]", word) else "Mend it"
        raise ValueError(
            f"{part.where(row)}: column {name!r} is mostly {kind}s, but has {word}.\n"
            f"{mend}, or give {advice}, or --drop {name!r}."
        )
    if kind == "text":
        return column.astype(object).astype(pd.StringDtype(na_value=np.nan))
    if kind == "number" and part.lines:
        known = (numbers := column.to_numpy(float))[~np.isnan(numbers)]
        if len(known) and np.abs(known).max() < 2**31 and (known % 1 == 0).all():
            return column.astype("int64" if len(known) == len(column) else "Int64")  # as in R
    return column


def read_labels(part: Part, place: int) -> pd.Series:
    """A factor spelled as in the file. Labels that are all numbers are in the order of numbers."""
    words = part.words(place)
    if part.lines:
        levels = np.array(collated(words.categories.tolist()), object)
        if not np.isnan(numbers := values.numbers([*levels], part.reader.mark or ".")).any():
            levels = levels[np.argsort(numbers, kind="stable")]
        words = words.reorder_categories(levels)
    return pd.Series(words)


def settle_case(part: Part, column: pd.Series, name: str, policy: str | None) -> pd.Series:
    """'Yes' and 'yes' may be one level or, like the genotypes Aa and AA, two. Spacing is a slip."""
    if policy == "keep" or not part.lines or column.dtype != "category":
        return column
    counts, groups = column.value_counts().to_dict(), dict[str, str]()
    by_count = sorted(counts, key=lambda level: (-counts[level], len(level), level))
    usual = {level: groups.setdefault(folded(level), level) for level in by_count}
    for level, other in usual.items():
        if policy is None and level.split() != other.split() and {*groups} != {"true", "false"}:
            raise ValueError(
                f"column {name!r} has both {other!r} and {level!r}; give --case merge "
                "if they are the same, or --case keep if they differ"
            )
    return column if len(groups) == len(counts) else pd.Series(factor(column.map(usual).tolist()))


def as_written(part: Part, place: int) -> pd.Series:
    """The cells' own text, but with decimal points, and dates that put the year first."""
    column, unread = read_as(part, place, kind := column_kind(part, place))
    texts = (words := part.words(place)).categories.tolist()
    if kind == "date" and not len(unread) and not all(map(values.ISO_DATE.match, texts)):
        return column
    if kind == "number" and not len(unread):
        mark = part.reader.mark_of(texts, part.names.columns[place])
        texts = [values.plain(word, mark) for word in texts]
    written = pd.Series(np.array([*texts, None], object)[words.codes], dtype=object)
    return written if len(unread) else written.mask(column.isna())


def read_frame(
    part: Part, places: Sequence[int], factors: Collection[int], read: Callable[..., pd.Series]
) -> pd.DataFrame:
    if not part.lines:
        return part.frame.iloc[:, list(places)]
    # A trailing separator is no column.
    places = [k for k in places if part.names.columns[k] or len(part.words(k).categories)]
    columns = [(read_labels if k in factors else read)(part, k) for k in places]
    return pd.concat(columns, axis=1).set_axis([part.names.columns[k] for k in places], axis=1)
