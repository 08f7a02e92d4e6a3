"""R's data files: .rds holds one object, and .rda or .RData several, by name.

Bytes become a tree of nodes (parser), and the nodes Python objects (from_r). The way back is
to_r, then unparser.
"""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from isal import igzip

from rnnport.atomic import atomic_write
from rnnport.r.files import nodes
from rnnport.r.files.from_r import placeholder, to_python
from rnnport.r.files.nodes import Attributes, Node
from rnnport.r.files.notes import S4, RDict, RList, from_notes, series_note
from rnnport.r.files.parser import PathOrFile, file_name, parse_file, parse_stream
from rnnport.r.files.placeholders import Environment as Environment
from rnnport.r.files.placeholders import Function as Function
from rnnport.r.files.placeholders import RCall as RCall
from rnnport.r.files.placeholders import RObject
from rnnport.r.files.placeholders import Symbol as Symbol
from rnnport.r.files.recursion import collector_paused
from rnnport.r.files.to_r import to_node
from rnnport.r.files.unparser import unparse

type PathLike = str | os.PathLike[str]

GLOBAL_ENV = placeholder(nodes.GLOBAL)


@collector_paused()
def read_rds(path: PathOrFile, *, encoding: str | None = None) -> Any:
    """R's ``readRDS``: the one object in an RDS file. Nothing in the file is run.

    Parameters
    ----------
    path : path or binary file
        The file may be binary or ASCII, and plain or compressed by gzip, bzip2, xz or zstd.
    encoding : str, optional
        The encoding of text that R did not mark with one. By default it is the one that the file
        names, as files do from R 3.6, and otherwise UTF-8.

    Returns
    -------
    Any
        Whatever the file holds: a DataFrame for a data frame, an array for a vector, a dict for a
        named list, and so on. The manual's page on R's data files lists every form.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_rds({"size": 3, "decay": 0.1}, f"{folder}/settings.rds")
    ...     read_rds(f"{folder}/settings.rds")
    {'size': array([3]), 'decay': array([0.1])}
    """
    node, is_workspace = parse_file(path, encoding)
    name = file_name(path)
    if is_workspace:
        raise ValueError(f"{name} was made by save(), not saveRDS(); read it with r.load")
    return to_python(node, Path(name).name)


@collector_paused()
def load(
    path: PathOrFile, names: str | Iterable[str] | None = None, *, encoding: str | None = None
) -> dict[str, Any]:
    """R's ``load``: the objects in an .rda or .RData file. Nothing in the file is run.

    Parameters
    ----------
    path : path or binary file
        A file that ``save`` or ``save.image`` made.
    names : str or list of str, optional
        The objects to convert. The default is all of them.
    encoding : str, optional
        As for `read_rds`.

    Returns
    -------
    dict
        Each object by its name, in the form that `read_rds` gives.

    Examples
    --------
    >>> from rnnport.r.datasets.libraries import BUNDLED
    >>> load(BUNDLED / "mlbench/data/BreastCancer.rda")["BreastCancer"].shape
    (699, 11)
    """
    node, is_workspace = parse_file(path, encoding)
    file = file_name(path)
    if not is_workspace:
        raise ValueError(f"{file} was made by saveRDS(), not save(); read it with r.read_rds")
    held = dict(nodes.pairs(node))
    if names is None:
        names = held
    wanted = [names] if isinstance(names, str) else list(names)
    for name in wanted:
        if name not in held:
            raise ValueError(f"{file} holds no object {name!r}; it holds {', '.join(held)}")
    return {name: to_python(held[name], name, is_part=len(wanted) > 1) for name in wanted}


def nodes_in_file(path: Path, encoding: str | None) -> dict[str, Node]:
    """The objects of either kind of file, not yet converted. An RDS file's has the file's name."""
    node, is_workspace = parse_file(path, encoding)
    return dict(nodes.pairs(node)) if is_workspace else {path.stem: node}


def write_rds(obj: object, path: PathLike) -> None:
    """R's ``saveRDS``. What was read from R goes back as it was, with its attributes.

    Parameters
    ----------
    obj : object
        A pandas, polars or Arrow table becomes a data frame, and a NumPy array a vector, matrix or
        array. A list or tuple becomes a list, a dict or named tuple a named list, and a SciPy
        sparse array a dgCMatrix. NaN becomes NA, and integers past 32 bits become doubles. Times
        without a zone become dates if all are at midnight, and otherwise UTC.
    path : path
        The file, which is written whole or not at all.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_rds(pd.DataFrame({"x": [1.5, None]}), f"{folder}/table.rds")
    ...     read_rds(f"{folder}/table.rds")
         x
    1  1.5
    2  NaN
    """
    node = to_node(obj, "the object")
    # Level 2 is many times as fast as R's compression, for somewhat more bytes.
    with (
        atomic_write(path) as file,
        io.BufferedWriter(igzip.IGzipFile("", "wb", 2, file, mtime=0), 2**16) as packed,
    ):
        unparse(node, packed.write)


def serialize(obj: object) -> bytes:
    """R's ``serialize(obj, NULL)``: what `write_rds` writes, uncompressed."""
    buffer = io.BytesIO()
    unparse(to_node(obj, "the object"), buffer.write)
    return buffer.getvalue()


@collector_paused()
def unserialize(data: bytes, *, encoding: str | None = None) -> Any:
    """R's ``unserialize``.

    >>> unserialize(serialize({"a": 1.5}))
    {'a': array([1.5])}
    """
    return to_python(parse_stream(io.BytesIO(data), "the data", encoding)[0], "the object")


def attributes(obj: object) -> dict[str, Any]:
    """R's ``attributes``, of an object or of a column of a data frame.

    Parameters
    ----------
    obj : object
        What `read_rds`, `load` or `data` gave, or anything else that `write_rds` takes.

    Returns
    -------
    dict
        The attributes that R would see, by name, in the forms that `read_rds` gives.

    Examples
    --------
    >>> list(attributes(pd.Categorical(["a"]))["class"])
    ['factor']
    """
    held = _attributes(obj)
    if "row.names" in held and isinstance(obj, pd.DataFrame):
        held = held | {"row.names": to_node(obj.index, "the index")}  # R stores 1:n in short
    return {name: to_python(node, name, is_part=True) for name, node in held.items()}


def classes(obj: object) -> list[str]:
    """The class attribute. A plain vector or list has none."""
    held = _noted(obj) if isinstance(obj, dict | list) else _attributes(obj)
    return list(nodes.words(held.get("class")))


def _noted(obj: object) -> Attributes:
    return from_notes(obj.attrs["r_vector"]["attributes"]) if isinstance(obj, RDict | RList) else {}


def _attributes(obj: object) -> Attributes:
    if isinstance(obj, dict | list) and not isinstance(obj, S4):  # whose items may be large
        return ({"names": nodes.strings(obj)} if isinstance(obj, dict) else {}) | _noted(obj)
    if isinstance(obj, pd.Series) and "r_columns" in obj.attrs:
        column = obj.reset_index(drop=True)
        column.attrs = {"r_vector": series_note(obj)}
        return _attributes(column)
    return to_node(obj, "the object").attributes


def with_attributes(obj: object, given: Mapping[str, object]) -> RObject:
    """R's ``structure``: an object for `write_rds`, with more attributes."""
    node = to_node(obj, "the object")
    added = {name: to_node(value, name) for name, value in given.items() if value is not None}
    return placeholder(nodes.altered(node, nodes.without(node.attributes, *given) | added))


def symbol(name: str) -> RObject:
    return placeholder(nodes.symbol(name))


def call(function: str | RObject, arguments: Iterable[tuple[str | None, object]]) -> RObject:
    """R's ``call``. Each argument is its name, or None, and its value.

    >>> print(call("log", [(None, symbol("x")), ("base", 2.0)]))
    log(x, base = 2)
    """
    given = [(None, symbol(function) if isinstance(function, str) else function), *arguments]
    items = [to_node(value, name or "an argument") for name, value in given]
    return placeholder(Node("language", {}, items=items, words=[name or "" for name, _ in given]))
