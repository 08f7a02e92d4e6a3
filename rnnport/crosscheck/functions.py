"""An R file's functions as Python callables."""

import os
import warnings
from pathlib import Path

import numpy as np

from rnnport.crosscheck import session
from rnnport.crosscheck.answers import CannotRun, Oracle, RError
from rnnport.crosscheck.parts import python_name
from rnnport.crosscheck.record import Recorder, Replay
from rnnport.r import files
from rnnport.r.files import PathLike
from rnnport.r.random import SHARED
from rnnport.r.random.stream import KIND_CODES

LIST_HINT = "\nA Python list arrives as an R list. For a vector, pass an array."


class RFunction:
    """It draws from the stream that ``r.set_seed`` seeds, as a ported function would."""

    def __init__(self, oracle: Oracle, name: str) -> None:
        self.oracle, self.name, self.__name__ = oracle, name, python_name(name)

    def __repr__(self) -> str:
        return f"<R function {self.name}({', '.join(self.oracle.functions[self.name])})>"

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        names = [""] * len(args) + [self._parameter(word) for word in kwargs]
        values = [*args, *kwargs.values()]
        packed = files.with_attributes(values, {"names": np.array(names)}) if kwargs else values
        answer = self.oracle.call(self.name, files.serialize(packed), SHARED.state)
        if answer.stream:
            after = np.frombuffer(answer.stream, "<i4")
            if after[0] not in KIND_CODES.values():
                raise CannotRun(f"{self.name} draws from another generator than R's default")
            SHARED.state = after
        hint = LIST_HINT if any(isinstance(value, list | tuple) for value in values) else ""
        for message in answer.warnings:
            warnings.warn(f"R warned in {self.name}: {message}{hint}", stacklevel=2)
        if answer.error is not None:
            error = RError(f"R raised an error in {self.name}: {answer.error}")
            if hint:
                error.add_note(hint.strip())
            raise error
        return files.unserialize(answer.value)

    def _parameter(self, word: str) -> str:
        """R's spelling of a keyword. One that goes to `...` may be meant for another function."""
        functions = self.oracle.functions
        for names in (functions[self.name], *functions.values()):
            if name := _spelling(word, names):
                return name
        return word.removesuffix("_").replace("_", ".")


def _spelling(word: str, names: list[str]) -> str | None:
    return word if word in names else next((n for n in names if python_name(n) == word), None)


class Source:
    """Each function is an attribute, and an item under R's own name."""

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


def source(path: PathLike, record: PathLike | None = None, *, replay: bool | None = None) -> Source:
    """Run an R file, and give its functions, with ``_`` for ``.`` in their names.

    With `record`, R's answers are kept in that file, and come from it on a machine without R or
    rpy2. ``replay=True`` takes them from it in any case, and ``replay=False`` never does.
    """
    file = Path(os.path.expanduser(path))
    if not file.is_file():
        raise FileNotFoundError(f"there is no file {file}")
    if record is None:
        if replay:
            raise ValueError("replay=True needs record=, the path of a record")
        return Source(session.Session([file]))
    kept = Path(os.path.expanduser(record))
    if replay or (replay is None and session.missing()):
        answers = Replay(kept)
        answers.require_unchanged(file)
        return Source(answers)
    return Source(Recorder(kept, session.Session([file])))
