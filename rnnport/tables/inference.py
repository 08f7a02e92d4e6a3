"""The type of each column of a text table, worked out from its values."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import factor, level_text
from rnnport.tables import values
from rnnport.tables.options import folded
from rnnport.tables.table import Part


def read_column(part: Part, place: int) -> pd.Series:
    """Numbers, logicals, dates or text. A few words among numbers or dates are an error."""
    if (typed := part.typed(place)) is not None:
        return typed
    cells, reader, name = part.cells(place), part.reader, part.names.columns[place]
    if (numbers := reader.plain_numbers(cells)) is not None:
        return _narrowed(numbers)
    words = part.words(place)
    levels = list(words.cat.categories)
    known = words.cat.codes.to_numpy() >= 0
    # A thousand cells are enough to tell what most of the column is.
    sample = cells[known][:: 1 + np.count_nonzero(known) // 1000].tolist()

    def mostly(test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, sample)) >= len(sample)

    def refuse_stray(read: pd.Series, what: str) -> pd.Series:
        for row in np.flatnonzero(known & read.isna().to_numpy())[:1]:
            raise ValueError(
                f"{part.names.source}, line {part.line(row)}: column {name!r} is mostly {what}, "
                f"but has {cells[row]!r:.40}.\nMend it, or give --na {cells[row]!r:.40} if that "
                f"means missing, --factor {name!r} if these are categories, or --drop {name!r}."
            )
        return read

    if levels and all(level.lower() in values.LOGICALS for level in levels):
        return words.astype(object).str.lower().map(values.LOGICALS).astype("boolean")
    if sample and mostly(values.is_like_a_date):
        return refuse_stray(reader.dates(cells, name), "dates")
    if mostly(values.is_like_a_number):
        return refuse_stray(_narrowed(reader.numbers(cells, name)), "numbers")
    return words.astype(object).astype(pd.StringDtype(na_value=np.nan))


def _narrowed(numbers: Array) -> pd.Series:
    """Whole numbers as integers, as R's read.csv has them."""
    known = numbers[~np.isnan(numbers)]
    if len(known) and np.abs(known).max() < 2**31 and (known == np.floor(known)).all():
        return pd.Series(numbers).astype("int64" if len(known) == len(numbers) else "Int64")
    return pd.Series(numbers)


def read_labels(part: Part, place: int) -> pd.Series:
    """A factor whose levels are spelled as in the file, but for 1.0 as 1 and true as TRUE."""
    words = part.words(place)
    if not part.is_text:
        return words
    levels = list(words.cat.categories)
    spellings = levels
    numbers = [values.number(level, part.reader.mark or ".") for level in levels]
    padded = any(level[0] in "0+" and level[1:2].isdigit() for level in levels)
    if all(level.lower() in values.LOGICALS for level in levels):
        spellings = [level.upper() for level in levels]
    elif not padded and all(abs(number) < 1e15 for number in numbers):
        spellings = [level_text(int(x) if x.is_integer() else x) for x in numbers]
        order = dict.fromkeys(spellings[k] for k in np.argsort(numbers))
        return pd.Series(factor(respelled(words, spellings), order))
    return pd.Series(factor(respelled(words, spellings)))


def respelled(words: pd.Series, spellings: Collection[str]) -> Array:
    return np.array([*spellings, None], object)[words.cat.codes]


def settle_case(column: pd.Series, name: str, policy: str | None) -> pd.Series:
    """'Yes' and 'yes' may be one level or, like the genotypes Aa and AA, two. Spacing is a slip."""
    counts = column.value_counts()
    groups: dict[str, list[str]] = {}
    for level in sorted(counts.index, key=lambda level: (-counts[level], len(level), level)):
        groups.setdefault(folded(level), []).append(level)
    if len(groups) == len(counts) or policy == "keep":
        return column
    usual = {level: group[0] for group in groups.values() for level in group}
    for level, other in usual.items():
        if policy is None and level.split() != other.split():
            raise ValueError(
                f"column {name!r} has both {other!r} and {level!r}; give --case merge "
                "if they are the same, or --case keep if they differ"
            )
    return pd.Series(factor(column.astype(object).map(usual)), column.index)


def read_frame(part: Part, places: Sequence[int], factors: Collection[int] = ()) -> pd.DataFrame:
    """The columns at `places`, each with its own type."""
    if isinstance(part.data, pd.DataFrame):
        return part.data.iloc[:, list(places)]
    columns = [(read_labels if k in factors else read_column)(part, k) for k in places]
    return pd.concat(columns, axis=1).set_axis([part.names.columns[k] for k in places], axis=1)
