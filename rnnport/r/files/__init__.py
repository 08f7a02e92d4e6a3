"""R's data files: .rds holds one object, and .rda or .RData several, by name.

Bytes become a tree of nodes (parser), and the nodes Python objects (from_r). The way back is
to_r, then unparser.
"""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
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
from rnnport.r.files.placeholders import Call as Call
from rnnport.r.files.placeholders import Environment as Environment
from rnnport.r.files.placeholders import Function as Function
from rnnport.r.files.placeholders import RObject
from rnnport.r.files.placeholders import Symbol as Symbol
from rnnport.r.files.recursion import collector_paused
from rnnport.r.files.to_r import to_node
from rnnport.r.files.unparser import unparse

PathLike = str | os.PathLike[str]
GLOBAL_ENV = placeholder(nodes.GLOBAL)


@collector_paused()
def read_rds(path: PathLike, *, encoding: str | None = None) -> object:
    """R's ``readRDS``. `encoding` is that of text which R did not mark with one."""
    node, is_workspace = parse_file(Path(os.path.expanduser(path)), encoding)
    if is_workspace:
        raise ValueError(f"{path} was made by save(), not saveRDS(); read it with r.load")
    return to_python(node, Path(path).name)


@collector_paused()
def load(
    path: PathLike, names: Iterable[str] | None = None, *, encoding: str | None = None
) -> dict[str, object]:
    """R's ``load``, as a dict of all its objects, or of those in `names`."""
    node, is_workspace = parse_file(Path(os.path.expanduser(path)), encoding)
    if not is_workspace:
        raise ValueError(f"{path} was made by saveRDS(), not save(); read it with r.read_rds")
    held = dict(nodes.pairs(node))
    wanted = list(held if names is None else [names] if isinstance(names, str) else names)
    for name in wanted:
        if name not in held:
            raise ValueError(f"{path} holds no object {name!r}; it holds {', '.join(held)}")
    return {name: to_python(held[name], name, is_part=len(wanted) > 1) for name in wanted}


def objects_in_file(path: Path, encoding: str | None) -> dict[str, Callable[[], object]]:
    """For either kind of file, a function that converts each object."""
    node, is_workspace = parse_file(path, encoding)
    held = nodes.pairs(node) if is_workspace else [(path.stem, node)]
    return {name: partial(to_python, item, name) for name, item in held}


def write_rds(obj: object, path: PathLike) -> None:
    """R's ``saveRDS``. The file is written whole or not at all."""
    node = to_node(obj, "the object")
    # This is many times as fast as R's compression, for somewhat more bytes.
    with (
        atomic_write(path) as file,
        io.BufferedWriter(igzip.IGzipFile("", "wb", 2, file, mtime=0), 2**16) as packed,
    ):
        unparse(node, packed.write)


def serialize(obj: object) -> bytes:
    """R's ``serialize(obj, NULL)``: what `write_rds` writes, uncompressed."""
    unparse(to_node(obj, "the object"), (buffer := io.BytesIO()).write)
    return buffer.getvalue()


@collector_paused()
def unserialize(data: bytes, *, encoding: str | None = None) -> object:
    """R's ``unserialize``.

    >>> unserialize(serialize({"a": 1.5}))
    {'a': array([1.5])}
    """
    return to_python(parse_stream(io.BytesIO(data), "the data", encoding)[0], "the object")


def attributes(obj: object) -> dict[str, Any]:
    """R's ``attributes``, of an object or of a column of a data frame.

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
