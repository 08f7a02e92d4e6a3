"""A column's words as logicals, numbers, dates or text: R's ``type.convert`` and ``colClasses``."""

import math
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.collation import collated
from rnnport.r.decimals import DECIMAL, loses_digits, read_decimals
from rnnport.r.factors import from_codes, recoded
from rnnport.r.files.bare import TEXT, Values

_HEXADECIMAL = r"0[xX][0-9a-fA-F]++(?:\.[0-9a-fA-F]*+)?+(?:[pP][-+]?+[0-9]++)?+"
_NUMBER = rf"(?:[-+]?+(?:{_HEXADECIMAL}|(?i:infinity|inf|nan))|{DECIMAL})"
_COMPLEX = re.compile(rf"((?>{_NUMBER})(?!i))? *(?:({_NUMBER})i)?")
# What a word must look like, in the order in which R tries the types.
_GUESSED = {
    "logical": "TRUE|FALSE|T|F",
    "integer": r"[ \t]*+[-+]?+0*[0-9]{1,10}+",
    "numeric": rf"[ \t]*+{_NUMBER}[ \t]*+",
    "complex": rf"[ \t]*+{_NUMBER}(?:i| *+(?=[-+]){_NUMBER}i)?[ \t]*+",
}
_DECLARED = _GUESSED | {
    "logical": "TRUE|FALSE|T|F|true|false|True|False",
    "double": _GUESSED["numeric"],
    "Date": r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}(?:[ T].*)?",
}
CLASSES = ("character", "factor", *_DECLARED)


@dataclass(frozen=True)
class Conversion:
    """The arguments of ``read.table`` that say how words become values."""

    na_strings: Collection[str]
    dec: str
    numerals: str
    try_logical: bool

    def guessed(self, words: list[str], as_is: bool) -> Values:
        """The first type that holds every word. Text becomes a factor, unless `as_is`."""
        is_known, known = self._known(words)
        for kind, pattern in _GUESSED.items():
            if kind == "logical" and not self.try_logical:
                continue
            if not _all_match(pattern, known):
                continue
            if kind == "integer" and not all(map(_is_integer, known)):
                continue
            if kind == "numeric" and self._stays_text(known):
                break
            return _with_gaps(_values(known, kind), is_known)
        return self.declared(words, "character" if as_is else "factor")

    def declared(self, words: list[str], kind: str) -> Values:
        """The words as one of `CLASSES`. A word that does not fit is an error."""
        if kind == "character":
            return pd.array([None if word in self.na_strings else word for word in words], TEXT)
        if kind == "factor":
            levels = collated(list(set(words).difference(self.na_strings)))
            return from_codes(recoded(np.arange(len(words)), words, levels), levels)
        words = [word.strip(" \t") for word in words]
        is_known, known = self._known(words)
        fits = re.compile(_DECLARED[kind]).fullmatch
        for position, word in zip(np.flatnonzero(is_known), known, strict=True):
            if not fits(word) or (kind == "integer" and not _is_integer(word)):
                raise ValueError(f"{words[position]!r:.60} is not of the class {kind}")
        return _with_gaps(_values(known, kind), is_known)

    def _known(self, words: list[str]) -> tuple[Array, list[str]]:
        """Which words are neither missing nor blank, and those words, with decimal points."""
        is_known = [word not in self.na_strings and word.strip(" \t\n") != "" for word in words]
        known = list(compress(words, is_known))
        if self.dec != ".":
            swapped = str.maketrans("." + self.dec, self.dec + ".")
            known = [word.translate(swapped) for word in known]
        return np.array(is_known, bool), known

    def _stays_text(self, numbers: list[str]) -> bool:
        if numbers[0].lstrip().startswith("NA"):  # R reads a first word NAN as NA, and then an N
            return True
        if self.numerals == "allow.loss":
            return False
        decimals = list(filter(re.compile(DECIMAL).fullmatch, map(str.strip, numbers)))
        if not loses_digits(decimals):
            return False
        if self.numerals == "warn.loss":
            warnings.warn("a number has more digits than a double holds", stacklevel=2)
        return self.numerals == "no.loss"


def _all_match(pattern: str, words: list[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, words))


def _is_integer(word: str) -> bool:
    return abs(int(word)) < 2**31


def _values(words: list[str], kind: str) -> Array:
    match kind:
        case "logical":
            return np.array([word[0] in "Tt" for word in words], bool)
        case "integer":
            return np.array(list(map(int, words)), np.int64)
        case "complex":
            pairs = [_COMPLEX.findall(word.strip())[0] for word in words]
            return _doubles([part or "0" for pair in pairs for part in pair]).view(complex)
        case "Date":
            days = [re.split("[ T]", word)[0].replace("/", "-") for word in words]
            return pd.to_datetime(days, format="%Y-%m-%d").as_unit("us").to_numpy()
    return _doubles([word.strip(" \t") for word in words])


def _doubles(words: list[str]) -> Array:
    text = np.array(words, object)
    is_decimal = np.fromiter(map(bool, map(re.compile(DECIMAL).fullmatch, words)), bool, len(words))
    values = np.empty(len(words))
    values[is_decimal] = read_decimals(text[is_decimal])
    values[~is_decimal] = [_other_number(word) for word in text[~is_decimal]]
    return values


def _other_number(word: str) -> float:
    """Inf, NaN or a hexadecimal number. As in read_rds, the sign bit tells NaN from NA."""
    try:
        value = float.fromhex(word)
    except OverflowError:
        return -math.inf if word.startswith("-") else math.inf
    return -math.nan if math.isnan(value) else value


def _with_gaps(known: Array, is_known: Array) -> Values:
    if is_known.all():
        return known
    positions = np.where(is_known, is_known.cumsum() - 1, -1)
    values = pd.array(known) if known.dtype.kind in "bi" else known
    return pd.api.extensions.take(values, positions, allow_fill=True)
