"""R's answers in a file of JSON lines: a header, and then one line for each call.

A call is found by a hash of its serialised arguments. Users keep their records for good, so
neither that hash nor the bytes that `r.files.serialize` gives may change.
"""

import base64
import hashlib
import json
import os
import zlib
from pathlib import Path
from typing import NamedTuple

from rnnport.arrays import Array
from rnnport.atomic import atomic_write
from rnnport.crosscheck.answers import Answer, CannotRun
from rnnport.crosscheck.session import Session

FORMAT = 1
MARK = b'{"rnnport_record": '
AGAIN = "To record again, run the same tests on a machine with R and rpy2, and keep the new record."


class Header(NamedTuple):
    rnnport_record: int
    r_version: str
    sha256: dict[str, str]  # for each file that R read, by its path from the first one's folder
    functions: dict[str, list[str]]


class Line(NamedTuple):
    function: str
    key: str
    r_version: str
    error: str | None
    warnings: list[str]
    value: str
    stream: str
    steady: bool = True  # false once R has answered the same call in two ways
    assigned: bool = False


def file_hash(path: Path) -> str:
    # Git may change line ends on another system.
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _changed(source: Path, hashes: dict[str, str]) -> Path | None:
    """The first of the recorded files that is now otherwise, or gone."""
    files = [source, *(source.resolve().parent / name for name in list(hashes)[1:])]
    for file, known in zip(files, hashes.values(), strict=True):
        if not file.is_file() or file_hash(file) != known:
            return file
    return None


def _key(history: str, name: str, arguments: bytes, stream: Array | None) -> str:
    """`history` is the key of the last call that changed a global variable, if any did."""
    state = b"" if stream is None else stream.astype("<i4").tobytes()
    return hashlib.sha256(f"{history}{name}\0".encode() + arguments + state).hexdigest()[:32]


def _pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode() if data else ""


def _unpack(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text)) if text else b""


def _json(item: Header | Line) -> bytes:
    return json.dumps(item._asdict()).encode() + b"\n"


def _read(path: Path) -> tuple[Header | None, dict[str, Line]]:
    """What can be read. A damaged line is a call that was not recorded."""
    content = path.read_bytes() if path.exists() else b""
    if not content.strip():
        return None, {}
    first, *rest = content.splitlines()
    if not first.startswith(MARK):
        raise CannotRun(f"{path} is not a record of R's answers; give record= another path")
    lines = {}
    for text in rest:
        try:
            line = Line(**json.loads(text))
            lines[line.key] = line
        except ValueError, TypeError:
            continue
    try:
        header = Header(**json.loads(first))
    except ValueError, TypeError:
        return None, {}
    if header.rnnport_record != FORMAT:
        raise CannotRun(f"{path} was recorded by a newer rnnport; upgrade this one")
    return header, lines


class Replay:
    """Answers from a record."""

    def __init__(self, path: Path) -> None:
        header, self.lines = _read(path)
        if header is None:
            state = "is damaged" if path.exists() else "does not exist"
            raise CannotRun(f"the record {path} {state}, and R is not in use. {AGAIN}")
        self.path = path
        self.hashes = header.sha256
        self.version = header.r_version
        self.functions = header.functions
        self.history = ""

    def require_unchanged(self, source: Path) -> None:
        if file := _changed(source, self.hashes):
            raise CannotRun(f"{file} has changed since {self.path} was recorded. {AGAIN}")

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer:
        drawn = self.lines.get(_key(self.history, name, arguments, stream))
        line = drawn or self.lines.get(_key(self.history, name, arguments, None))
        if line is None:
            raise CannotRun(
                f"this call of {name} was never recorded in {self.path}: its arguments, or its "
                "seed if it draws random numbers, or the global variables that earlier calls set, "
                f"are new. {AGAIN}"
            )
        if not line.steady:
            raise CannotRun(
                f"R gave different answers to this same call of {name}, so it cannot be replayed"
            )
        try:
            value = _unpack(line.value)
            after = _unpack(line.stream)
        except ValueError, zlib.error:
            raise CannotRun(f"the record {self.path} is damaged. {AGAIN}") from None
        if line.assigned:
            self.history = line.key
        return Answer(value, line.error, line.warnings, after, drawn is not None, line.assigned)


class Recorder:
    """Answers from a live R, each added to the record as it comes.

    Earlier lines stay while the source is unchanged, so a run of some tests loses no others.
    """

    def __init__(self, path: Path, session: Session) -> None:
        self.path = path.resolve()
        self.session = session
        self.version = session.version
        self.functions = session.functions
        header, self.lines = _read(path)
        hashes = header.sha256 if header else {}
        main_file = session.files[0]
        recorded = next(iter(hashes), main_file.name)
        if recorded != main_file.name:
            raise CannotRun(f"{path} is the record of {recorded}; delete it, or give another path")
        if header is None or _changed(main_file, hashes):
            header = Header(FORMAT, self.version, {}, self.functions)
            self.lines = {}
        self.header = header
        self.history = ""
        self.seen: set[str] = set()
        self._write()

    def _write(self) -> None:
        """The whole record, with a hash for each file that R has read so far."""
        self.n_files = len(self.session.files)
        folder = self.session.files[0].parent
        for file in filter(Path.is_file, self.session.files):
            name = Path(os.path.relpath(file, folder)).as_posix()
            self.header.sha256.setdefault(name, file_hash(file))
        tidy = b"".join([_json(self.header), *map(_json, self.lines.values())])
        if not self.path.exists() or self.path.read_bytes() != tidy:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self.path) as record:
                record.write(tidy)

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer:
        answer = self.session.call(name, arguments, stream)
        if len(self.session.files) > self.n_files:
            self.lines = _read(self.path)[1]
            self._write()
        key = _key(self.history, name, arguments, stream if answer.drew else None)
        value = _pack(answer.value)
        after = _pack(answer.stream)
        line = Line(name, key, self.version, answer.error, answer.warnings, value, after)
        known = self.lines.get(key)
        if answer.assigned:
            line = line._replace(assigned=True)
            self.history = key
        if key in self.seen and line != known:
            line = line._replace(steady=False)
        self.seen.add(key)
        if line != known:
            # Rewriting the file for each call would take quadratic time. A line is one write.
            with self.path.open("ab", buffering=0) as file:
                file.write(_json(line))
            self.lines[key] = line
        return answer
