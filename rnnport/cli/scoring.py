"""One shape for rnnport's models and R's, which answers for the rows of a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import from_codes, recoded
from rnnport.r.formula import Fault
from rnnport.tables.columns import read_as
from rnnport.tables.options import Options, Remembered, folded
from rnnport.tables.r_sources import R_FILES
from rnnport.tables.table import Part, Table, open_table
lazy from rnnport.estimators import storage
lazy from rnnport.estimators.model import Model
lazy from rnnport.serving import Served, read_model

_EXPECTED = {"logical": "TRUE or FALSE", "date": "a date", "time": "a date"}


class Scored(NamedTuple):
    answers: pd.DataFrame
    faults: list[Fault]
    filled: Counter[str]  # column: cells
    n_unscored: int


@dataclass
class Scorer:
    kinds: Mapping[str, str]
    levels: Mapping[str, Sequence[str]]
    faults: Callable[[pd.DataFrame], list[Fault]]
    headings: list[str]
    answer: Callable[[pd.DataFrame], list[Array]]  # a column for each heading
    filled_with: Callable[[str], str] | None = None  # None if a row with a gap gets no answer

    def score(self, part: Part, first_row: int) -> Scored:
        frame, faults = self._read(part)
        good = np.ones(len(frame), bool)
        good[list(part.ragged)] = False
        gaps = frame.isna()
        # A gap that is filled in is only counted. The model is asked about what it computes, as in
        # log(0), and what is known of a cell already says more than that it is missing.
        asked = np.flatnonzero(good & ~gaps.any(axis=1) if self.filled_with else good)
        found = self.faults(frame if len(asked) == len(frame) else frame.iloc[asked])
        every = [*(Fault(int(asked[row]), *rest) for row, *rest in found), *faults]
        faults = sorted({fault[:2]: fault for fault in every}.values())
        if not self.filled_with:
            good[[fault.row for fault in faults]] = False
        rows = np.arange(len(frame)) + first_row + 1
        columns = self.answer(frame if good.all() else frame[good]) if good.any() else None
        answers = pd.DataFrame(dict(enumerate(columns or [[]] * len(self.headings))), rows[good])
        if not good.all():  # which would turn whole numbers into floats
            answers = answers.astype({k: object for k in answers if answers[k].dtype.kind != "f"})
        answers = answers.set_axis(self.headings, axis=1).reindex(rows).reset_index(names="row")
        return Scored(answers, faults, +Counter(gaps[good].sum().to_dict()), int((~good).sum()))

    def _read(self, part: Part) -> tuple[pd.DataFrame, list[Fault]]:
        """The columns with the kinds that they had in training. A cell with a fault is missing."""
        columns, faults = {}, [Fault(row, "", cause) for row, cause in part.ragged.items()]
        for name, kind in self.kinds.items():
            place = part.names.find(name)
            if kind in ("text", "factor") and name in self.levels:
                column, unread = _read_levels(part, place, self.levels[name])
                cause = "the level {!r:.60} was not seen in training"
            else:
                column, unread = read_as(part, place, kind)
                cause = "{!r:.40} is not " + _EXPECTED.get(kind, "a number")
            words = np.asarray(part.words(place)[unread]) if len(unread) else ()
            for row, word in zip(unread.tolist(), words, strict=True):
                faults.append(Fault(row, repr(name), cause.format(word)))
            if column.dtype.kind == "f" and (endless := column.isin([np.inf, -np.inf])).any():
                rows = np.flatnonzero(endless).tolist()
                faults += [Fault(row, repr(name), "the value is infinite") for row in rows]
                column = column.mask(endless)
            columns[name] = column
        return pd.DataFrame(columns, pd.RangeIndex(len(part.frame))), faults


def _read_levels(part: Part, place: int, levels: Sequence[str]) -> tuple[pd.Series, Array]:
    """The column as a factor with these levels, and the rows that have another.

    A word also matches the one level that it equals but for case or spaces, or as a number.
    """
    words, trained = part.words(place), part.reader.options.trained
    # Unless both were typed as text, 1.10 may be 1.1. The words 1.0 and 01 may always be 1.
    strict = trained.sep and part.reader.sep and part.lines

    def key(word: str) -> str | float:
        if not re.fullmatch(r"[-+]?\d{1,15}([.,]\d+)?(e[-+]?\d\d)?", word := folded(word)):
            return word
        number = float(word := word.replace(",", "."))
        return word if strict and number % 1 else number

    texts, exact = words.categories.tolist(), set(levels)
    if not exact.issuperset(texts):
        counts = Counter(keys := [*map(key, levels)])
        near = {k: level for k, level in zip(keys, levels, strict=True) if counts[k] == 1}
        texts = [word if word in exact else near.get(key(word), word) for word in texts]
    codes = recoded(words.codes, texts, levels)
    return pd.Series(from_codes(codes, levels)), np.flatnonzero((codes < 0) & (words.codes >= 0))


@contextmanager
def open_scorer(
    path: Path, name: str | None, proba: bool, source: str, reading: Options
) -> Iterator[tuple[Scorer, Table]]:
    """The model, and the table as that model needs it to be read."""
    with path.open("rb") as file:
        is_ours = file.read(2) == b"PK"  # a zip file, be it damaged; R saves under any name
    if not is_ours:
        try:
            fit, wanted = read_model(path, name, encoding=reading.encoding), list[str]()
        except ValueError as error:
            if path.suffix.lower() not in R_FILES:
                raise ValueError(f"{path} is not an rnnport model, and {error}") from None
            raise ValueError(str(error).replace("name one of", "give --fit, one of")) from None
        with suppress(ValueError):  # a fit to a matrix has no names: it takes columns by position
            wanted = list(Served(fit).encoding.inputs)
        with open_table(source, reading, wanted) as table:
            yield _from_r(Served(fit, [*filter(None, table.names.columns)]), proba), table
    else:
        model = storage.read(path)
        scorer = _from_ours(model, proba)
        trained = Remembered(**model.reading)  # type: ignore[arg-type]
        reading = replace(reading, trained=trained, encoding=reading.encoding or trained.encoding)
        with open_table(source, reading, list(scorer.kinds)) as table:
            yield scorer, table


def _from_ours(model: Model, proba: bool) -> Scorer:
    if (features := model.features).names is None:
        raise ValueError(
            "this model was fitted on an array, so it has no column names to match; "
            "fit it on a DataFrame"
        )

    def answer(frame: pd.DataFrame) -> list[Array]:
        predicted = model.predict(frame).reshape(len(frame), -1)
        return [*predicted.T, *(model.predict_proba(frame).T if proba else ())]

    headings = _headings(model.target.names, model.task == "classification", proba)
    filled_with = features.filled_with if features.fills else None
    return Scorer(features.kinds, features.levels, features.faults, headings, answer, filled_with)


def _from_r(served: Served, proba: bool) -> Scorer:
    def answer(frame: pd.DataFrame) -> list[Array]:
        labels, numbers = served.answer(frame)
        return [*numbers.T] if labels is None else [labels, *(numbers.T if proba else ())]

    headings, encoding = _headings(served.outputs, bool(served.classes), proba), served.encoding
    return Scorer(encoding.inputs, encoding.levels, encoding.faults, headings, answer)


def _headings(outputs: Sequence[str], are_classes: bool, proba: bool) -> list[str]:
    if are_classes:
        return ["prediction", *(f"prob_{name}" for name in outputs if proba)]
    if proba:
        raise ValueError("--proba needs a model of classes, and this one predicts numbers")
    return [f"prediction_{name}" for name in outputs] if len(outputs) > 1 else ["prediction"]
