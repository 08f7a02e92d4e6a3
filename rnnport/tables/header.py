"""Which of a file's first rows is the header, and what it calls each column."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rnnport.prediction.rows import SPREADSHEET_ERRORS
from rnnport.tables import values
from rnnport.tables.options import name_key

type Row = list[str]


class HeaderRows(NamedTuple):
    names: list[str]
    start: int  # the position of its first row
    stop: int  # and of the first row of data


def find_header(rows: list[Row], wanted: Sequence[str], reach: int, sep: str) -> HeaderRows:
    """Look among the first `reach` rows. `wanted` are names that the header should have."""
    start = _position(rows, wanted, reach, sep)
    names = rows[start]
    below = rows[start + 1 :]
    if below and _needs_names(names, below[0]) and _names_numbers(below[0], below[1:]):
        return HeaderRows(_combined(names, below[0]), start, start + 2)
    if _is_ambiguous(names) and start > 0:
        combined = _combined(rows[start - 1], names)
        if not _is_ambiguous(combined) and _completes(rows[start - 1], names):
            return HeaderRows(combined, start - 1, start + 1)
    if {len(row) for row in below} == {len(names) + 1} and any(row[-1] for row in below):
        names = ["", *names]  # R's write.table gives its row names no heading
    return HeaderRows(names, start, start + 1)


def _position(rows: list[Row], wanted: Sequence[str], reach: int, sep: str) -> int:
    """The first row that has most of the wanted names and is about as full as the data."""
    filled = [sum(map(bool, row)) for row in rows]
    _, usual = max((n_rows, n_cells) for n_cells, n_rows in Counter(filled).items())
    # write.table's header is one name short. With other separators, a lone cell is a title.
    enough = max(usual - 1, min(usual, 1 if sep == " " else 2))
    keys = set(map(name_key, wanted))

    def merit(k: int) -> tuple[int, bool]:
        n_wanted = len(keys.intersection(map(name_key, rows[k])))
        return n_wanted, filled[k] >= enough or _lacks_only_row_names(rows[k : k + 2], usual)

    return max(range(min(reach, len(rows))), key=merit)


def _lacks_only_row_names(rows: list[Row], width: int) -> bool:
    """Whether the first row is like write.csv's "","speed" or pandas' ,,speed above the second."""
    header = rows[0]
    n_names = sum(map(bool, header))
    if len(header) != width or not all(header[width - n_names :]):
        return False
    return n_names == width - 1 or any(map(values.LIKE_A_NUMBER.fullmatch, rows[-1]))


def _is_ambiguous(names: Row) -> bool:
    """Whether a name repeats or is left out, as in either row of a header of two rows."""
    inner = names[1:]  # row names have no heading
    return not all(inner) or len(set(names)) < len(names)


def _needs_names(upper: Row, lower: Row) -> bool:
    """Whether the upper row is ambiguous in the columns that the lower one fills."""
    return _is_ambiguous(
        [group for group, name in zip(upper, lower, strict=False) if group or name]
    )


def _names_numbers(row: Row, below: list[Row]) -> bool:
    """Whether the row has no number, but has different words above columns of numbers."""
    is_number = values.LIKE_A_NUMBER.fullmatch
    if any(map(is_number, row)):
        return False
    columns = zip_longest(*below, fillvalue="")
    above_numbers = [
        word
        for word, column in zip(row, columns, strict=False)
        if word and values.mostly(is_number, list(filter(None, column)))
    ]
    return len(set(above_numbers).difference(values.MISSING, SPREADSHEET_ERRORS)) > 1


def _completes(upper: Row, lower: Row) -> bool:
    """Whether the upper row has several groups' names, or a name that the lower lacks."""
    has_groups = sum(map(bool, upper)) > 1
    return len(upper) == len(lower) and (has_groups or not all(lower[1:]))


def _combined(upper: Row, lower: Row) -> Row:
    """The lower row's names if they are distinct, and else each after its group's: Leaf len."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    names = [name or group for group, name in pairs]
    given = list(filter(None, names))
    if len(set(given)) == len(given):
        return names
    # A group's name stands above the first of its columns.
    groups: list[str] = []
    for group, _ in pairs:
        groups.append(group if group or not groups else groups[-1])
    return [
        f"{group} {name}".strip() if name and name != group else name
        for group, name in zip(groups, names, strict=True)
    ]
