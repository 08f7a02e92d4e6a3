"""A model's answers for the rows of a table, with the reason for each row that has none."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.prediction.levels import NewLevelWarning, matched
from rnnport.prediction.protocol import Predictor
from rnnport.prediction.rows import SPREADSHEET_ERRORS, infinite_faults
from rnnport.r.formula import BUILT_IN, Fault
from rnnport.r.formula.values import WORDS
from rnnport.tables.columns import read_as, with_measures
from rnnport.tables.options import Names
from rnnport.tables.table import Part

_EXPECTED = {
    "logical": "TRUE or FALSE",
    "date": "a date",
    "time": "a date",
    "duration": "a duration",
}


class Scored(NamedTuple):
    outputs: Array  # NaN in the rows without an answer
    remarks: list[Fault]  # why a row has no answer, and the new levels in those that have one
    filled: Counter[str]  # column: missing cells in the rows with an answer

    @property
    def answered(self) -> Array:
        return np.isfinite(self.outputs).all(axis=1)


def column_places(predictor: Predictor, names: Names) -> dict[str, int]:
    """Where the table has each column that the model reads."""
    if not predictor.by_position:
        return {name: names.find(name) for name in predictor.kinds}
    places = [place for place, name in enumerate(names.columns) if name]  # not R's row names
    if len(places) != len(predictor.kinds):
        raise ValueError(
            f"this model was fitted to a matrix and takes {len(predictor.kinds)} columns by "
            f"position; the table has {len(places)}"
        )
    return dict(zip(predictor.kinds, places, strict=True))


def score(predictor: Predictor, part: Part, places: Mapping[str, int]) -> Scored:
    frame, remarks = _read(predictor, part, places)
    outputs = np.full((len(frame), len(predictor.output_names)), np.nan)
    is_readable = np.ones(len(frame), bool)
    is_readable[[fault.row for fault in remarks]] = False
    asked = np.flatnonzero(is_readable)
    if len(asked):
        outputs[asked], new_levels = _outputs(predictor, frame.iloc[asked])
        remarks += _renumbered(new_levels, asked)

    is_answered = np.isfinite(outputs).all(axis=1)
    refused = np.flatnonzero(is_readable & ~is_answered)
    outputs[refused] = np.nan
    if len(refused):
        remarks += _renumbered(_reasons(predictor, frame.iloc[refused]), refused)
    gaps = frame[list(places)].isna()[is_answered].sum()
    return Scored(outputs, sorted(set(remarks)), +Counter(gaps.to_dict()))


def _outputs(predictor: Predictor, frame: pd.DataFrame) -> tuple[Array, list[Fault]]:
    """The outputs, and the new levels that the model warns of, so that their rows can be named."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NewLevelWarning)
        outputs = predictor.outputs(frame.reset_index(drop=True))
    new_levels = []
    for warning in caught:
        if isinstance(warning.message, NewLevelWarning):
            for fault in warning.message.faults:
                new_levels.append(fault._replace(cause=f"{fault.cause}; it counts as the average"))
        else:
            warnings.warn(warning.message, stacklevel=1)
    return outputs, new_levels


def _reasons(predictor: Predictor, refused: pd.DataFrame) -> list[Fault]:
    faults = predictor.faults(refused.reset_index(drop=True))
    unexplained = set(range(len(refused))) - {fault.row for fault in faults}
    cause = "the model's result is not a finite number"
    return faults + [Fault(row, "", cause, "undefined") for row in unexplained]


def _renumbered(faults: list[Fault], rows: Array) -> list[Fault]:
    return [fault._replace(row=int(rows[fault.row])) for fault in faults]


def _read(
    predictor: Predictor, part: Part, places: Mapping[str, int]
) -> tuple[pd.DataFrame, list[Fault]]:
    """The columns with the kinds that they had in training, and the cells that cannot be used."""
    levels = predictor.levels
    columns = {}
    faults = []
    for name, kind in predictor.kinds.items():
        place = places[name]
        if kind in WORDS:
            columns[name], unread = _read_words(part, place, levels.get(name, ()))
            expected = "a value"
        else:
            columns[name], unread = read_as(part, place, kind)
            expected = _EXPECTED.get(kind, "a number")
        for row in unread.tolist():
            cause = f"{part.words(place)[row]!r:.40} is not {expected}"
            faults.append(Fault(row, repr(name), cause))
        faults += infinite_faults(name, columns[name])
    if not predictor.by_position:
        # In a formula that R saved, pi, T and F mean a column if the table has one of that name.
        for place, name in enumerate(part.names.columns):
            if name in BUILT_IN and name not in columns:
                columns[name] = read_as(part, place, "number")[0]
    faults = [fault for fault in faults if fault.row not in part.ragged]
    faults += [Fault(row, "", cause) for row, cause in part.ragged.items()]
    frame = pd.DataFrame(columns, pd.RangeIndex(len(part.frame)))
    return with_measures(frame, part), faults


def _read_words(part: Part, place: int, levels: Sequence[str]) -> tuple[pd.Series, Array]:
    """The column spelled as in training, and the rows that hold a spreadsheet's error."""
    reader = part.reader
    both_typed_as_text = bool(reader.options.trained.sep and reader.sep and part.lines)
    column = pd.Series(matched(part.words(place), levels, both_typed_as_text))
    return column, np.flatnonzero(column.isin(SPREADSHEET_ERRORS.difference(levels)))


def headings(predictor: Predictor, with_probabilities: bool) -> list[str]:
    names = predictor.output_names
    if predictor.classes is None:
        if with_probabilities:
            raise ValueError("--proba needs a model of classes, and this one predicts numbers")
        return [f"prediction_{name}" for name in names] if len(names) > 1 else ["prediction"]
    return ["prediction", *(f"prob_{name}" for name in names if with_probabilities)]


def answer_table(
    predictor: Predictor, scored: Scored, first_row: int, with_probabilities: bool
) -> pd.DataFrame:
    """Each row's number, from 1, and its answer."""
    n_rows = len(scored.outputs)
    columns: list[object] = [np.arange(n_rows) + first_row + 1]
    if predictor.classes is not None:
        answered = scored.answered
        codes = np.full(n_rows, -1)
        codes[answered] = predictor.choose(scored.outputs[answered])
        columns.append(pd.Categorical.from_codes(codes, pd.Index(predictor.classes)))
    if predictor.classes is None or with_probabilities:
        columns.extend(scored.outputs.T)
    table = pd.DataFrame(dict(enumerate(columns)))
    return table.set_axis(["row", *headings(predictor, with_probabilities)], axis=1)
