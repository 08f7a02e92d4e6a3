"""An R file's functions as Python callables."""

import math
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from rnnport import checks
from rnnport.crosscheck import installation, locks
from rnnport.crosscheck.answers import Answer, CannotRun, Oracle, RError
from rnnport.crosscheck.parts import python_name
from rnnport.crosscheck.record import Recorder, Replay
from rnnport.crosscheck.session import Session
from rnnport.r import files
from rnnport.r.files import PathLike
from rnnport.r.random import SHARED
from rnnport.r.random.stream import KIND_CODES

LIST_HINT = "\nA Python list arrives as an R list. For a vector, pass an array."


class RFunction:
    """An R function, called as a Python one. A `Source` gives these.

    Arguments and results cross as data, as `r.write_rds` and `r.read_rds` convert them. So an
    array is an R vector, a list an R list and an `int` an R integer, and a single number comes
    back as an array of length 1. In a keyword, ``_`` stands for ``.`` and ``lambda_`` for
    ``lambda``.

    It draws from the stream that `r.set_seed` seeds, as a ported function would. An error in R
    is raised as `RError`, R's warnings become Python's, and what R prints goes to `sys.stdout`.

    Attributes
    ----------
    name : str
        The function's name in R.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path(tempfile.mkdtemp(), "mine.R")
    >>> _ = file.write_text("shrink <- function(x, by.how.much) x / by.how.much")
    >>> source(file).shrink(np.array([2.0, 6.0]), by_how_much=2)
    array([1., 3.])
    """

    def __init__(self, oracle: Oracle, name: str) -> None:
        self._oracle = oracle
        self.name = name
        self.__name__ = python_name(name)

    def __repr__(self) -> str:
        return f"<R function {self.name}({', '.join(self._oracle.functions[self.name])})>"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        names = [""] * len(args) + [self._parameter(word) for word in kwargs]
        values = [*args, *kwargs.values()]
        packed = files.with_attributes(values, {"names": np.array(names)}) if kwargs else values
        answer = self._ask(files.serialize(packed))
        hint = LIST_HINT if any(isinstance(value, list | tuple) for value in values) else ""
        for message in answer.warnings:
            warnings.warn(f"R warned in {self.name}: {message}{hint}", stacklevel=2)
        if answer.error is not None:
            error = RError(f"R raised an error in {self.name}: {answer.error}")
            if hint:
                error.add_note(hint.strip())
            raise error
        return files.unserialize(answer.value)

    def _ask(self, arguments: bytes) -> Answer:
        """Lend R the random stream for one call."""
        with locks.CALL.lock:
            answer = self._oracle.call(self.name, arguments, SHARED.state)
            if answer.stream:
                after = np.frombuffer(answer.stream, "<i4")
                if after[0] not in KIND_CODES.values():
                    raise CannotRun(f"{self.name} draws from another generator than R's default")
                SHARED.state = after
        return answer

    def _parameter(self, word: str) -> str:
        """R's spelling of a keyword. One that goes to `...` may be meant for another function."""
        functions = self._oracle.functions
        for names in (functions[self.name], *functions.values()):
            if name := _spelling(word, names):
                return name
        return word.removesuffix("_").replace("_", ".")


def _spelling(word: str, names: list[str]) -> str | None:
    return word if word in names else next((n for n in names if python_name(n) == word), None)


class Source:
    """The functions of an R file, as `source` gives them.

    Each is an `RFunction`. It is an attribute, with ``_`` for ``.`` in its name, and an item
    under R's own name. ``dir`` lists them.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path(tempfile.mkdtemp(), "mine.R")
    >>> _ = file.write_text("col.spread <- function(x) apply(x, 2, sd)")
    >>> mine = source(file)
    >>> mine.col_spread, mine["col.spread"]
    (<R function col.spread(x)>, <R function col.spread(x)>)
    """

    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle

    def __dir__(self) -> list[str]:
        return [python_name(name) for name in self._oracle.functions]

    def __repr__(self) -> str:
        return f"<R functions {', '.join(dir(self))}>"

    def __getitem__(self, name: str) -> RFunction:
        if name not in self._oracle.functions:
            raise KeyError(name)
        return RFunction(self._oracle, name)

    def __getattr__(self, word: str) -> RFunction:
        if word.startswith("__"):  # Python's own look-ups, as when copying
            raise AttributeError(word)
        if name := _spelling(word, list(self._oracle.functions)):
            return self[name]
        raise AttributeError(f"the R file has no function {word}; it has {', '.join(dir(self))}")


def source(
    path: PathLike,
    record: PathLike | None = None,
    *,
    replay: bool | None = None,
    timeout: float | None = None,
) -> Source:
    """Run an R file, and give its functions.

    The file gets an R of its own, in a child process that starts as Rscript does. It runs in its
    own folder, and what it prints meanwhile is dropped. Calls run in Python's working directory.

    Parameters
    ----------
    path : str or path
        The R file, in UTF-8. It is run, so it must be one that you trust.
    record : str or path, optional
        A file in which to keep R's answers. Where R or rpy2 is not installed, the answers come
        from it.
    replay : bool, optional
        True takes the answers from `record` even where R is installed. False insists on R.
    timeout : float, optional
        The seconds that running the file, and then each call, may take. The default is no limit.

    Returns
    -------
    Source
        Each function of the file is an attribute, with ``_`` for ``.`` in its name.

    Raises
    ------
    RError
        If the file fails in R. `RTimeoutError` is one of these.
    CannotRun
        If R does not start, or the record is missing or was made from another version of the file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path(tempfile.mkdtemp(), "mine.R")
    >>> _ = file.write_text("add.one <- function(x) x + 1")
    >>> source(file, timeout=10).add_one(2.0)
    array([3.])
    """
    file = Path(os.path.expanduser(path))
    if not file.is_file():
        raise FileNotFoundError(f"there is no file {file}")
    seconds = math.inf if timeout is None else checks.real(timeout, "timeout")
    if seconds <= 0:
        raise ValueError(f"timeout must be a number of seconds above 0, or None; got {timeout}")
    kept = None if record is None else Path(os.path.expanduser(record))
    if replay is None:
        replay = kept is not None and kept.exists() and not installation.is_installed()

    if replay:
        if kept is None:
            raise ValueError("replay=True needs record=, the path of a record")
        answers = Replay(kept)
        answers.require_unchanged(file)
        return Source(answers)

    session = Session([file], seconds)
    for message in session.warnings:
        warnings.warn(f"R warned in {file}: {message}", stacklevel=2)
    return Source(session if kept is None else Recorder(kept, session))
