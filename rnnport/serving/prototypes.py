"""The columns that a workflow needs, from the tables without rows in which it records them."""

from datetime import tzinfo

import pandas as pd

from rnnport.serving.parts import SavedPart
from rnnport.steps import Step, run_steps
from rnnport.steps.conversion import ConvertTypes
from rnnport.steps.labels import LevelSet
from rnnport.steps.table import to_columns, to_frame

KIND_OF_CLASS = {"factor": "factor", "Date": "date", "POSIXct": "time", "difftime": "duration"}
KIND_OF_TYPE = {"double": "number", "integer": "number", "logical": "logical", "character": "text"}
SAMPLES = {
    "number": 1.0,
    "logical": True,
    "text": "1",
    "date": pd.Timestamp(0),
    "time": pd.Timestamp(0, tz="UTC"),
    "duration": pd.Timedelta(days=1),
}

type Prototypes = dict[str, SavedPart]  # columns without rows, by name


def kind(name: str, column: SavedPart) -> str:
    for inherited in column.classes:
        if inherited in KIND_OF_CLASS:
            return KIND_OF_CLASS[inherited]
    dim = column.attribute("dim")
    if column.node.type not in KIND_OF_TYPE or (dim and dim.numbers[1:].prod() > 1):
        raise ValueError(f"its column {name!r} is a list or a matrix, and not a plain vector")
    return KIND_OF_TYPE[column.node.type]


def level_sets(prototypes: Prototypes) -> dict[str, LevelSet]:
    return {
        name: LevelSet(column.attribute("levels").texts, "ordered" in column.classes)
        for name, column in prototypes.items()
        if "factor" in column.classes
    }


def conversion(prototypes: Prototypes, factors: dict[str, LevelSet]) -> ConvertTypes:
    """The step that gives new rows these types. In `factors` an unseen label becomes missing."""
    kinds = {name: kind(name, column) for name, column in prototypes.items()}
    zones = {name: _zone(prototypes[name]) for name in kinds if kinds[name] == "time"}
    durations = [name for name in kinds if kinds[name] == "duration"]
    units = {name: prototypes[name].attribute("units").text for name in durations}
    return ConvertTypes(kinds, factors, zones, units)


def _zone(column: SavedPart) -> tzinfo | str:
    """Without a zone of its own, a time is on the clock of the computer that predicts."""
    if not any(column.attribute("tzone").texts[:1]):
        return "tzlocal()"
    return pd.Series(column.value).dt.tz


def sample_row(step: ConvertTypes, levels: dict[str, LevelSet]) -> pd.DataFrame:
    """A made-up row, converted. Steps are tried on it, to learn what columns each leaves."""
    row = {}
    for name, kind in step.kinds.items():
        row[name] = [*levels[name].levels, None][0] if name in levels else SAMPLES[kind]
    return applied(step, pd.DataFrame([row]))


def applied(step: Step, sample: pd.DataFrame) -> pd.DataFrame:
    """The made-up row after a step."""
    return to_frame(run_steps([step], to_columns(sample, sample.columns.tolist())), sample.index)
