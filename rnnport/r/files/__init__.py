"""R's data files: .rds holds one object, and .rda or .RData several, by name."""

import gzip
import os
from pathlib import Path
from typing import Any

from rnnport.atomic import atomic_write
from rnnport.r.files.from_r import to_python
from rnnport.r.files.nodes import pairs
from rnnport.r.files.parser import parse_file
from rnnport.r.files.to_r import to_node
from rnnport.r.files.unparser import unparse

PathLike = str | os.PathLike[str]


def read_rds(path: PathLike) -> Any:
    """R's ``readRDS``."""
    node, is_workspace = parse_file(Path(path).expanduser())
    if is_workspace:
        raise ValueError(f"{path} was made by save(), not saveRDS(); read it with r.load")
    return to_python(node, Path(path).name)


def load(path: PathLike, names: list[str] | None = None) -> dict[str, Any]:
    """R's ``load``, as a dict. `names` picks objects, so that one can pass over a function."""
    node, is_workspace = parse_file(Path(path).expanduser())
    if not is_workspace:
        raise ValueError(f"{path} was made by saveRDS(), not save(); read it with r.read_rds")
    nodes = dict(pairs(node))
    for name in set(names or ()) - nodes.keys():
        raise ValueError(f"{path} holds no object {name!r}; it holds {', '.join(nodes)}")
    return {name: to_python(nodes[name], name) for name in (nodes if names is None else names)}


def write_rds(obj: Any, path: PathLike) -> None:
    """R's ``saveRDS``. The file is written whole or not at all."""
    node = to_node(obj, "the object")
    # Level 1 is several times as fast as R's 6, for a tenth more bytes.
    with atomic_write(path) as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        unparse(node, packed)
