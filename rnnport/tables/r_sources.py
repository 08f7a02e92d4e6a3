"""Sources that come from R: its files, and package::name."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from rnnport import r
from rnnport.r.files import classes, nodes_in_file
from rnnport.r.files.from_r import to_python
from rnnport.r.text import suggestion
from rnnport.tables.options import Options, name_key

type Objects = dict[str, Callable[[], object]]

R_FILES = (".rds", ".rda", ".rdata")
_TABLE_FILE = re.compile(r".*\.(csv|tsv|txt|tab|xls[xmb]?|ods|rds|rda|rdata|gz)", re.IGNORECASE)


def is_r_source(source: str) -> bool:
    path = Path(os.path.expanduser(source))
    if path.exists() and not path.is_dir():
        return path.suffix.lower() in R_FILES
    if "::" in source or (re.fullmatch(r"[\w.-]+", source) and not _TABLE_FILE.fullmatch(source)):
        return True
    raise FileNotFoundError(
        f"{source} is a folder" if path.is_dir() else f"there is no file {source}"
    )


def objects_in(source: str, options: Options) -> Objects:
    """Each object by name. It is converted when called, so that a fault in one costs no other."""
    path = Path(os.path.expanduser(source))
    if path.is_file():
        nodes = nodes_in_file(path, options.encoding)
        return {name: partial(to_python, node, name) for name, node in nodes.items()}
    package, _, name = source.rpartition("::")
    read = partial(
        r.data,
        package=package or None,
        lib_loc=options.lib_loc or None,
        run_r=options.run_r,
        download=options.download,
        encoding=options.encoding,
    )
    try:
        value = read(name)
        if options.sheet is not None and options.sheet != name and not isinstance(value, dict):
            value = read(f"{options.sheet} ({name})")  # another object of the same file
            name = options.sheet
    except LookupError as error:
        raise ValueError(error) from None
    return {name: lambda: value}


def pick_object(source: str, options: Options, wanted: Sequence[str] = ()) -> object:
    """The object named by --object, or else the only table that has the wanted columns."""
    objects = objects_in(source, options)
    if len(objects) == 1 and options.sheet not in objects:
        [convert] = objects.values()
        only = convert()
        if not isinstance(only, dict):
            return only
        objects = {name: partial(only.get, name) for name in only}
        kinds = [kind for kind in classes(only) if kind != "list"]
        # That a fit holds only one table, such as its covariances, does not make it that table.
        if kinds and options.sheet is None:
            raise ValueError(
                f"{source} is of the class {kinds[0]!r}, not a table; it holds "
                f"{', '.join(objects)}; choose one with --object"
            )
    if options.sheet is None:
        return _only_table(objects, wanted, source)
    if options.sheet not in objects:
        hint = suggestion(options.sheet, objects) or f"; it holds {', '.join(objects)}"
        raise ValueError(f"{source} holds no object {options.sheet!r}{hint}")
    return objects[options.sheet]()


def _only_table(objects: Objects, wanted: Sequence[str], source: str) -> object:
    frames = {}
    unread = []
    for name, convert in objects.items():
        try:
            value = convert()
        except ValueError:
            unread.append(name)  # it may be the table that is meant
            continue
        if isinstance(value, pd.DataFrame):
            frames[name] = value
    keys = set(map(name_key, wanted))
    fitting = [
        name
        for name, frame in frames.items()
        if keys <= {name_key(str(column)) for column in frame.columns}
    ]
    candidates = [*(fitting or frames), *unread]
    if len(candidates) != 1:
        listed = ", ".join(candidates or objects) or "nothing"
        raise ValueError(f"{source} holds {listed}; choose one with --object")
    return objects[unread[0]]() if unread else frames[candidates[0]]
