"""New rows, read with the types that their columns had in training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnport.r.formula.encoding import Fault
from rnnport.r.formula.evaluation import kind_of
from rnnport.tables.inference import respelled
from rnnport.tables.options import folded
from rnnport.tables.table import Part
from rnnport.tables.values import number

_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_FAMILIES = {"time": "date", "factor": "text"}
_EXPECTED = {"number": "a number", "logical": "TRUE or FALSE", "date": "a date"}


def conform(
    part: Part, kinds: Mapping[str, str], levels: Mapping[str, list[str]]
) -> tuple[pd.DataFrame, list[Fault]]:
    """The columns named in `kinds`. What cannot be read is missing, and has a fault."""
    columns, faults = {}, [Fault(row, "", cause) for row, cause in part.ragged.items()]
    for name, kind in kinds.items():
        place, family = part.names.find(name), _FAMILIES.get(kind, kind)
        typed = part.typed(place)
        if family == "text":
            columns[name] = _matched(part, place, levels.get(name, []))
            continue
        if typed is not None and _FAMILIES.get(found := kind_of(typed), found) == family:
            columns[name] = typed
            continue
        cells = part.cells(place)
        if family == "date":
            columns[name] = part.reader.dates(cells, name)
        elif family == "logical":
            words = pd.Series(cells.astype(object))
            columns[name] = words.str.lower().map(_TRUTHS).astype("boolean")
        else:
            columns[name] = pd.Series(part.reader.numbers(cells, name))
        gaps = np.flatnonzero(columns[name].isna())
        faults += [
            Fault(row, repr(name), f"{cells[row]!r:.40} is not {_EXPECTED.get(family, 'a number')}")
            for row in gaps[~part.reader.missing(cells[gaps])].tolist()
        ]
    return pd.DataFrame(columns), faults


def _matched(part: Part, place: int, levels: list[str]) -> pd.Series:
    """Spell each value as the one level that it equals but for case, spaces or a decimal comma."""
    words, exact, mark = part.words(place), set(levels), part.reader.mark or "."
    near: dict[object, list[str]] = {}
    for level in levels:
        near.setdefault(folded(level), []).append(level)
        if not np.isnan(value := number(level, ".")):
            near.setdefault(value, []).append(level)

    def spelled(word: str) -> str:
        matches = [] if word in exact else near.get(folded(word)) or near.get(number(word, mark))
        return matches[0] if matches and len(matches) == 1 else word

    return pd.Series(
        respelled(words, [spelled(word) for word in words.cat.categories]), dtype=object
    )
