"""R's ``read.csv``: `dialect` cuts the text, `layout` finds the columns, `conversion` types them.

The commands read tables through `rnnport.tables` instead, which forgives more than R does.
"""

import io
import os
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from types import EllipsisType
from typing import IO

import numpy as np
import pandas as pd

from rnnport import checks
from rnnport.r.compression import DAMAGE, decompressed
from rnnport.r.delimited.conversion import CLASSES, Conversion
from rnnport.r.delimited.dialect import Dialect
from rnnport.r.delimited.layout import Layout, lay_out
from rnnport.r.factors import level_text
from rnnport.r.files.parser import PathOrFile, file_name
from rnnport.r.files.recursion import collector_paused
from rnnport.r.text import valid_names

type Classes = str | Sequence[str | None] | Mapping[str, str | None] | None
type ColumnChoice = bool | int | str | Sequence[bool] | Sequence[int] | Sequence[str]
type RowNames = int | str | Sequence[str] | EllipsisType | None

_NUMERALS = ("allow.loss", "warn.loss", "no.loss")
_ENCODINGS = {"unknown": "utf-8", "UTF-8-BOM": "utf-8"}  # R's names that Python lacks


def read_csv(
    file: PathOrFile | IO[str] | None = None,
    header: bool = True,
    sep: str = ",",
    quote: str = '"',
    dec: str = ".",
    fill: bool = True,
    comment_char: str = "",
    *,
    numerals: str = "allow.loss",
    row_names: RowNames = ...,
    col_names: Sequence[str] | None = None,
    as_is: ColumnChoice | None = None,
    tryLogical: bool = True,
    na_strings: str | Sequence[str] = "NA",
    colClasses: Classes = None,
    nrows: int = -1,
    skip: int = 0,
    check_names: bool = True,
    strip_white: bool = False,
    blank_lines_skip: bool = True,
    allowEscapes: bool = False,
    flush: bool = False,
    stringsAsFactors: bool = False,
    fileEncoding: str = "",
    encoding: str = "unknown",
    text: str | Sequence[str] | None = None,
    skipNul: bool = False,
) -> pd.DataFrame:
    """R's ``read.csv``, with R's column names, types and missing values, and R's last bit.

    Where R would lose or mislabel rows, as after a stray quote, this is an error.

    Parameters
    ----------
    file : path or open file
        It may be compressed with gzip, bzip2, xz or zstd. An address is not fetched.
    header : bool
        Whether the first line names the columns. Otherwise they are V1, V2, ...
    sep : str
        The character between fields, or "" for any white space.
    quote : str
        The characters that quote a field, or "" for none.
    dec : str
        The decimal separator.
    fill : bool
        Whether a short row is filled with empty fields. Otherwise it is an error.
    comment_char : str
        The character that starts a comment, or "" for none.
    numerals : {"allow.loss", "warn.loss", "no.loss"}
        What to do with more digits than a double holds. "no.loss" keeps such a column as text.
    row_names : int, str, list of str or None
        The column that holds the row names, by its name or its position from 1, or the names
        themselves. None, which is R's NULL, numbers the rows. By default the first column holds
        them if the header is one name short.
    col_names : list of str, optional
        Names to use in place of the header's.
    as_is : bool, int or str, or a list of one of these, optional
        The columns whose text does not become a factor, by truth values, positions from 1 or
        names. The default is ``not stringsAsFactors``.
    tryLogical : bool
        Whether a column of T, F, TRUE and FALSE becomes logical.
    na_strings : str or list of str
        The words that stand for a missing value, in quotes or not. An empty field is missing too,
        except in a column of text.
    colClasses : str, list or dict, optional
        The class of all columns, of each in turn, or of some by name: "logical", "integer",
        "numeric", "complex", "character", "factor" or "Date". "NULL" leaves a column out, and
        None lets its words decide.
    nrows : int
        The most rows to read, if it is positive.
    skip : int
        The number of lines to pass over first.
    check_names : bool
        Whether names are made valid and distinct, so that "Sepal Length" becomes Sepal.Length.
    strip_white : bool
        Whether spaces and tabs around a field are removed.
    blank_lines_skip : bool
        Whether empty lines are passed over. Otherwise each is a row.
    allowEscapes : bool
        Only False is supported.
    flush : bool
        Whether fields past the last column are dropped. Otherwise they are an error.
    stringsAsFactors : bool
        Whether text becomes a factor. Scripts from before R 4.0 assume True.
    fileEncoding, encoding : str
        The file's encoding, such as "latin1", by either argument. The default is UTF-8.
    text : str or list of str, optional
        The text, or its lines, to read in place of a file.
    skipNul : bool
        Whether NUL characters are passed over. Otherwise they are an error.

    Returns
    -------
    pandas.DataFrame
        Its index is the row names, or else counts from 1. Columns have the types that
        `read_rds` gives.

    Examples
    --------
    >>> d = read_csv(text=["Sepal Length,2nd,kind", "5.1,T,a", ",F,b"], stringsAsFactors=True)
    >>> d
       Sepal.Length   X2nd kind
    1           5.1   True    a
    2           NaN  False    b
    >>> d["kind"].cat.categories.tolist()
    ['a', 'b']
    """
    if checks.flag(allowEscapes, "allowEscapes"):
        raise NotImplementedError("allowEscapes=True is not supported")
    if (file is None) == (text is None):
        raise TypeError("give either file or text")
    if len(dec) != 1 or len(sep) > 1 or len(comment_char) > 1:
        raise ValueError("dec must be one character, and sep and comment_char one or none")
    dialect = Dialect(sep, quote, comment_char, checks.flag(strip_white, "strip_white"))
    conversion = Conversion(
        na_strings=set(_words(na_strings)),
        dec=dec,
        numerals=checks.choice(numerals, "numerals", _NUMERALS, partial=True),
        try_logical=checks.flag(tryLogical, "tryLogical"),
    )
    if as_is is None:
        as_is = not checks.flag(stringsAsFactors, "stringsAsFactors")

    name = "the text" if file is None else file_name(file)
    try:
        if file is None:
            content = "\n".join(_words(text))
        else:
            content = _content(file, fileEncoding or encoding)
        content = _lines(content, checks.count(skip, "skip"), checks.flag(skipNul, "skipNul"))
        with collector_paused():
            layout = lay_out(
                dialect.records(content, not checks.flag(blank_lines_skip, "blank_lines_skip")),
                dialect,
                header=checks.flag(header, "header"),
                names=None if col_names is None else _words(col_names),
                nrows=int(checks.real(nrows, "nrows")),
                fill=checks.flag(fill, "fill"),
                flush=checks.flag(flush, "flush"),
            )
        names = layout.names
        if checks.flag(check_names, "check_names"):
            names = valid_names(names)
        classes = _classes(colClasses, names)
        if layout.has_row_names:
            classes[0] = "character"
        columns = [
            _column(label, fields, kind, is_text, dialect, conversion)
            for label, fields, kind, is_text in zip(
                names, layout.columns, classes, _chosen(as_is, names), strict=True
            )
            if kind != "NULL"
        ]
        if row_names is ...:
            row_names = _implied_row_names(layout)
        return _frame(columns, len(layout.columns[0]), row_names)
    except ValueError as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def _words(given: object) -> list[str]:
    """A vector as text, as R would coerce it: na_strings=-999 means "-999"."""
    return [] if given is None else [level_text(item) for item in checks.bare(given)]


def _content(file: PathOrFile | IO[str], encoding: str) -> str:
    if isinstance(file, str) and file.startswith(("http://", "https://", "ftp://")):
        raise ValueError("an address is not fetched; download the file, and give its path")
    if isinstance(file, str | os.PathLike):
        with open(os.path.expanduser(file), "rb") as opened:
            return _content(opened, encoding)
    if not hasattr(file, "read"):
        raise TypeError(f"file must be a path or an open file; got {type(file).__name__}")
    data = file.read()
    if isinstance(data, str):
        return data
    try:
        return decompressed(io.BytesIO(data)).read().decode(_ENCODINGS.get(encoding, encoding))
    except UnicodeError as error:
        advice = "name its encoding, as in fileEncoding='latin1' (encoding= for a data set)"
        raise ValueError(f"{error}; {advice}") from None
    except (LookupError, *DAMAGE) as error:
        raise ValueError(error) from None


def _lines(content: str, skip: int, skip_nul: bool) -> str:
    """The text after the skipped lines, with each line ended by a line feed."""
    if "\0" in content and not skip_nul:
        raise ValueError("it has a NUL character; for UTF-16, pass fileEncoding='UTF-16'")
    lines = io.StringIO(content.removeprefix("\ufeff").replace("\0", ""), newline=None)
    rest = "".join(islice(lines, skip, None))
    return rest if rest.endswith("\n") or not rest else rest + "\n"


def _classes(given: Classes, names: list[str]) -> list[str | None]:
    """The class of each column, or None where its words decide."""
    if isinstance(given, Mapping):
        _positions(list(given), names, "colClasses")
        classes = [given.get(name) for name in names]
    else:
        listed = [given] if given is None or isinstance(given, str) else list(given)
        classes = list(islice(cycle(listed or [None]), len(names)))
    allowed = (*CLASSES, "NULL")
    return [None if pd.isna(k) else checks.choice(k, "colClasses", allowed) for k in classes]


def _chosen(as_is: ColumnChoice, names: list[str]) -> list[bool]:
    given = np.atleast_1d(as_is)
    if given.dtype == bool and len(given):
        return list(islice(cycle(given.tolist()), len(names)))
    positions = _positions(given.tolist(), names, "as_is")
    return [k in positions for k in range(len(names))]


def _positions(wanted: Sequence[object], names: list[str], argument: str) -> list[int]:
    """The positions from 0 of columns that are given by name or by position from 1."""
    positions = []
    for column in wanted:
        if isinstance(column, str) and column in names:
            positions.append(names.index(column))
        elif not isinstance(column, bool) and column in range(1, len(names) + 1):
            positions.append(checks.count(column, argument) - 1)
        else:
            raise ValueError(
                f"{argument} has {column!r:.60}, which is neither a position from 1 to "
                f"{len(names)} nor one of the names {', '.join(names):.200}"
            )
    return positions


def _column(
    name: str,
    fields: Sequence[str],
    kind: str | None,
    as_is: bool,
    dialect: Dialect,
    conversion: Conversion,
) -> pd.Series:
    codes, distinct = pd.factorize(np.array(fields, object))
    words = dialect.words(distinct.tolist())
    try:
        values = conversion.declared(words, kind) if kind else conversion.guessed(words, as_is)
    except ValueError as error:
        raise ValueError(f"in the column {name!r}, {error}") from None
    return pd.Series(values.take(codes), name=name)


def _implied_row_names(layout: Layout) -> int | None:
    if not layout.has_row_names:
        return None
    if not any(layout.columns[-1]):
        raise ValueError(
            "each row ends in a separator that the header lacks, so R would put every name over "
            "the next column. Add one to the header, or pass row_names=1 for R's result"
        )
    return 1


def _frame(columns: list[pd.Series], n_rows: int, row_names: object) -> pd.DataFrame:
    index = pd.RangeIndex(1, n_rows + 1)
    row_names = checks.single(row_names)
    if pd.api.types.is_list_like(row_names):
        index = _row_index(pd.Series(row_names))
    elif row_names is not None:
        names = [column.name for column in columns]
        [position] = _positions([row_names], names, "row_names")
        index = _row_index(columns.pop(position))
    if len(index) != n_rows:
        raise ValueError(f"there are {len(index)} row names for {n_rows} rows")
    frame = pd.concat(columns, axis=1) if columns else pd.DataFrame(index=range(n_rows))
    return frame.set_axis(index)


def _row_index(names: pd.Series) -> pd.Index:
    """R's row names are integers or text."""
    if names.hasnans or not names.is_unique:
        raise ValueError("row names cannot repeat or be missing; row_names=None numbers the rows")
    return pd.Index(names.to_numpy() if names.dtype.kind == "i" else list(map(level_text, names)))
