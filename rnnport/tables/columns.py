"""A column's kind, and its values as that kind. Training and predicting both read through here."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.collation import collated
from rnnport.r.factors import factor
from rnnport.r.formula.values import TIMES, WORDS, kind_of
from rnnport.tables import values
from rnnport.tables.options import folded
from rnnport.tables.table import Part

_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_CODE = re.compile(r"0\d+|\d{16,}")  # as a number, it would lose digits
_SAMPLE = 1000  # cells, which are enough to tell what most of a column is


def column_kind(part: Part, place: int, codes: bool = True) -> str:
    """What most of the column is. With `codes`, a column with a word such as 007 is text."""
    typed = part.typed(place)
    if typed is not None:
        return kind_of(typed)
    words = part.words(place)
    texts = words.categories
    is_value = ~texts.isin(values.MISSING)
    known = words.codes[_in_rows(is_value, words)]
    sample = texts[known[:: 1 + len(known) // _SAMPLE]].tolist()
    if sample and all(text.lower() in ("true", "false") for text in texts[is_value]):
        return "logical"
    if sample and all(map(values.DURATION.fullmatch, texts[is_value])):
        return "duration"
    for kind, pattern in (("date", values.LIKE_A_DATE), ("number", values.LIKE_A_NUMBER)):
        if values.mostly(pattern.fullmatch, sample):
            return "text" if codes and any(map(_CODE.fullmatch, texts)) else kind
    return "text" if len(texts) else "number"


def _in_rows(of_each_word: Array, words: pd.Categorical) -> Array:
    """A truth for each row, from one for each different word. A missing cell gets False."""
    return np.append(of_each_word, False)[words.codes]


def read_as(part: Part, place: int, kind: str) -> tuple[pd.Series, Array]:
    """The column as `kind`, and the rows whose cells cannot be read so. Those are missing."""
    unread = np.empty(0, int)
    if kind in WORDS:
        return pd.Series(part.words(place)), unread
    column = part.typed(place)
    if column is None or not _serves_as(kind_of(column), kind):
        words = part.words(place)
        read = _read_words(part, place, kind)
        # Quotes make NA a word, but not among numbers or dates.
        is_bad = read.isna().to_numpy() & ~words.categories.isin(values.MISSING)
        column = pd.Series(read.array.take(words.codes, allow_fill=True))
        unread = np.flatnonzero(_in_rows(is_bad, words))
    if part.reader.na and kind_of(column) == "number":
        column = column.mask(column.isin(part.reader.na_numbers))
    return column, unread


def _serves_as(found: str, wanted: str) -> bool:
    """A model saved by R does not tell dates, times and durations apart. The others check."""
    return found == wanted or (found in TIMES and wanted in TIMES)


def _read_words(part: Part, place: int, kind: str) -> pd.Series:
    """Each of the column's different words as `kind`, or missing."""
    texts = part.words(place).categories.tolist()
    name = part.names.columns[place]
    if kind in ("date", "time"):
        return part.reader.dates(texts, name)
    if kind == "logical":
        return pd.Series([_TRUTHS.get(text.lower()) for text in texts], dtype="boolean")
    if kind == "duration":
        durations = values.durations(texts)
        if durations.count():
            return durations
        # R's write.csv gives bare numbers, which a model reads in its own unit if it has one.
    return pd.Series(values.numbers(texts, part.reader.mark_of(texts, name)))


def with_measures(frame: pd.DataFrame, part: Part) -> pd.DataFrame:
    """Columns that were read from `part`, with the notes by which a model knows units and zones."""
    notes = {}
    for name, dtype in frame.dtypes.items():
        attributes = {}
        if part.r_columns:
            with suppress(ValueError):  # a column without a name
                in_file = part.names.columns[part.names.find(name)]
                attributes = part.r_columns.get(in_file, {}).get("attributes", {})
        elif part.lines and isinstance(dtype, pd.DatetimeTZDtype):
            attributes = {"class": ["POSIXct"]}  # like R's local times, offsets name no zone
        if kept := {
            key: attributes[key] for key in ("units", "class", "tzone") if key in attributes
        }:
            notes[name] = {"attributes": kept}
    frame = frame.copy(deep=False)
    frame.attrs = {"r_columns": notes} if notes else {}
    return frame


def read_column(part: Part, place: int, codes: bool = True) -> pd.Series:
    """The column as its own kind. A few words among numbers or dates are an error."""
    kind = column_kind(part, place, codes)
    column, unread = read_as(part, place, kind)
    if len(unread):
        raise _mixed_column(part, place, kind, unread[0])
    if kind == "text":
        return column.astype(object).astype(pd.StringDtype(na_value=np.nan))
    if kind == "number" and part.lines:
        known = column.dropna().to_numpy(float)
        if len(known) and np.abs(known).max() < 2**31 and (known % 1 == 0).all():
            return column.astype("int64" if len(known) == len(column) else "Int64")  # as in R
    return column


def _mixed_column(part: Part, place: int, kind: str, row: int) -> ValueError:
    name = part.names.columns[place]
    word = f"{part.words(place)[row]!r:.40}"
    mend = "Remove the units" if re.search("[$€£%]", word) else "Mend it"
    return ValueError(
        f"{part.where(row)}: column {name!r} is mostly {kind}s, but has {word}.\n"
        f"{mend}, or give --na {word} if that means missing, --factor {name!r} if these are "
        f"categories, or --drop {name!r}."
    )


def read_labels(part: Part, place: int) -> pd.Series:
    """A factor spelled as in the file. Labels that are all numbers are in the order of numbers."""
    words = part.words(place)
    if part.lines:
        levels = np.array(collated(words.categories.tolist()), object)
        numbers = values.numbers([*levels], part.reader.mark or ".")
        if not np.isnan(numbers).any():
            levels = levels[np.argsort(numbers, kind="stable")]
        words = words.reorder_categories(levels)
    return pd.Series(words)


def settle_case(part: Part, column: pd.Series, name: str, policy: str | None) -> pd.Series:
    """'Yes' and 'yes' may be one level or, like the genotypes Aa and AA, two. Spacing is a slip."""
    if policy == "keep" or not part.lines or column.dtype != "category":
        return column
    counts = column.value_counts().to_dict()
    groups: dict[str, str] = {}  # the commonest spelling of each folded label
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
    """The cells' own text, but with decimal points, and dates and times as R reads them."""
    kind = column_kind(part, place)
    column, unread = read_as(part, place, kind)
    words = part.words(place)
    texts = words.categories.tolist()
    if kind == "date" and not len(unread):
        if not all(map(values.ISO_DATE.match, texts)):
            return column
        texts = values.times_for_r(texts)
    if kind == "number" and not len(unread):
        mark = part.reader.mark_of(texts, part.names.columns[place])
        texts = [values.plain(word, mark) for word in texts]
    written = pd.Series(np.array([*texts, None], object)[words.codes], dtype=object)
    return written if len(unread) else written.mask(column.isna())


def read_frame(
    part: Part,
    places: Sequence[int],
    factors: Collection[int],
    read: Callable[[Part, int], pd.Series],
) -> pd.DataFrame:
    """The columns at `places`: `factors` as labels, and the others by `read`."""
    if not part.lines:
        return part.frame.iloc[:, list(places)]
    # A trailing separator is no column.
    places = [k for k in places if part.names.columns[k] or len(part.words(k).categories)]
    columns = [read_labels(part, k) if k in factors else read(part, k) for k in places]
    return pd.concat(columns, axis=1).set_axis([part.names.columns[k] for k in places], axis=1)
