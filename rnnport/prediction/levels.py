"""Matching a column's words to the levels of training, for the estimators and the command."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from rnnport.r.factors import distinct, from_codes, level_text, recoded
from rnnport.r.formula import Fault

MOST_NAMED = 10  # new levels in one warning
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d+)?(e[-+]?\d\d)?")
_PACKAGE = str(Path(__file__).parents[1]) + "/"


class NewLevelWarning(UserWarning):
    """Some rows have a level that training had not. `faults` has an entry for each such cell."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = faults

    def __str__(self) -> str:
        causes = list(dict.fromkeys(f"column {f.column}: {f.cause}" for f in self.faults))
        if len(causes) > MOST_NAMED:
            causes[MOST_NAMED:] = [f"and {len(causes) - MOST_NAMED:,} more"]
        return "; ".join(causes) + ". A new level is taken as the average level"


def warn_of_new_levels(faults: Sequence[Fault]) -> None:
    if faults:
        warnings.warn(NewLevelWarning(faults), skip_file_prefixes=(_PACKAGE,))


def folded(text: str) -> str:
    """The same for texts that differ only in case, spacing, a final stop or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def matched(column: object, levels: Sequence[str], exact_decimals: bool) -> pd.Categorical:
    """The column as a factor with these levels, followed by its words that match none of them.

    A word also matches the one level that it equals but for case or spaces, or as a number: 7 and
    7.0 match 007. With `exact_decimals`, 1.10 does not match 1.1, as when both were typed as text.

    >>> matched(["Setosa ", "7", "new"], ["setosa", "007"], True).tolist()
    ['setosa', '007', 'new']
    """
    codes, found = distinct(column)
    words = [level_text(value) for value in found]
    known = set(levels)
    if not known.issuperset(words):
        keys = [_key(level, exact_decimals) for level in levels]
        counts = Counter(keys)
        by_key = {key: level for key, level in zip(keys, levels, strict=True) if counts[key] == 1}
        words = [w if w in known else by_key.get(_key(w, exact_decimals), w) for w in words]
    categories = list(dict.fromkeys([*levels, *words]))
    return from_codes(recoded(codes, words, categories), categories)


def _key(word: str, exact_decimals: bool) -> str | float:
    word = folded(word)
    if not _NUMBER.fullmatch(word):
        return word
    word = word.replace(",", ".")
    has_fraction = not float(word).is_integer()
    return word if exact_decimals and has_fraction else float(word)
