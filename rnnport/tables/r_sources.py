"""Sources that come from R: its files, and package::name."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnnport import r
from rnnport.r.text import suggestion
from rnnport.tables.options import Options, name_key

R_FILES = (".rds", ".rda", ".rdata")
_TABLE_FILE = re.compile(r".*\.(csv|tsv|txt|tab|xls[xmb]?|ods|rds|rda|rdata|gz)", re.IGNORECASE)


def is_r_source(source: str) -> bool:
    path = Path(source).expanduser()
    if path.exists() and not path.is_dir():
        return path.suffix.lower() in R_FILES
    if "::" in source or (re.fullmatch(r"[\w.-]+", source) and not _TABLE_FILE.fullmatch(source)):
        return True
    raise FileNotFoundError(
        f"{source} is a folder" if path.is_dir() else f"there is no file {source}"
    )


def objects_in(source: str, options: Options) -> dict[str, Callable[[], Any]]:
    """Each object by name, converted only when called, since a workspace may hold functions."""
    path = Path(source).expanduser()
    if not path.is_file():
        package, _, name = source.rpartition("::")
        value = r.data(name, package or None, options.lib_loc or None)
        return {name: lambda: value}
    from rnnport.r.files.from_r import to_python
    from rnnport.r.files.nodes import pairs
    from rnnport.r.files.parser import parse_file

    node, is_workspace = parse_file(path)
    nodes = dict(pairs(node)) if is_workspace else {path.stem: node}
    return {name: partial(to_python, node, name) for name, node in nodes.items()}


def pick_object(source: str, options: Options, wanted: Sequence[str] = ()) -> Any:
    """The object named by --object, or else the only table that has the wanted columns."""
    objects = objects_in(source, options)
    if len(objects) == 1 and options.sheet not in objects:
        only = next(iter(objects.values()))()
        if not isinstance(only, dict):
            return only
        objects = {name: partial(only.get, name) for name in only}
    if options.sheet is not None:
        if options.sheet not in objects:
            hint = suggestion(options.sheet, objects) or f"; it holds {', '.join(objects)}"
            raise ValueError(f"{source} holds no object {options.sheet!r}{hint}")
        return objects[options.sheet]()
    frames = {}
    for name, convert in objects.items():
        try:
            if isinstance(value := convert(), pd.DataFrame):
                frames[name] = value
        except ValueError:
            continue  # it is named, with its fault, if the user picks it
    keys = set(map(name_key, wanted))
    fitting = [n for n, f in frames.items() if keys <= {name_key(str(c)) for c in f.columns}]
    if len(candidates := fitting or list(frames)) != 1:
        listed = ", ".join(candidates or objects) or "nothing"
        raise ValueError(f"{source} holds {listed}; choose one with --object")
    return frames[candidates[0]]


def as_frame(value: Any, name: str) -> pd.DataFrame:
    """As R's ``as.data.frame`` would lay a matrix, a vector or a table of counts out."""
    if isinstance(value, np.ndarray) and value.ndim == 2:
        value = pd.DataFrame(value)
    if isinstance(value, pd.DataFrame):
        if isinstance(value.columns, pd.RangeIndex):
            return value.rename(columns=lambda k: f"V{k + 1}")
        return value
    if hasattr(value, "to_series") and hasattr(value, "dims"):
        return value.transpose().to_series().rename("Freq").reset_index()[[*value.dims, "Freq"]]
    if getattr(value, "ndim", None) == 1:
        return pd.Series(value, name="x").to_frame()
    raise ValueError(f"{name} is a {type(value).__name__}, not a table")
