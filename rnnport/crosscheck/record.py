"""R's answers in a file of JSON lines: a header, and then one line for each call."""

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


def file_hash(path: Path) -> str:
    # Git may change line ends on another system.
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _key(name: str, arguments: bytes, stream: Array | None) -> str:
    state = b"" if stream is None else stream.astype("<i4").tobytes()
    return hashlib.sha256(name.encode() + b"\0" + arguments + state).hexdigest()[:32]


def _pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode() if data else ""


def _unpack(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text)) if text else b""


def _json(item: Header | Line) -> bytes:
    return json.dumps(item._asdict()).encode() + b"\n"


def _read(path: Path) -> tuple[Header | None, dict[str, Line]]:
    """What can be read. A damaged line is a call that was not recorded."""
    first, *rest = (path.read_bytes().splitlines() if path.exists() else []) or [b""]
    if (first or rest) and not first.startswith(MARK):
        raise CannotRun(f"{path} is not a record of R's answers; give record= another path")
    lines = {}
    for text in rest:
        try:
            line = Line(**json.loads(text))
            lines[line.key] = line
        except (ValueError, TypeError):
            continue
    try:
        header = Header(**json.loads(first))
    except (ValueError, TypeError):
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
        self.path, self.hashes = path, header.sha256
        self.version, self.functions = header.r_version, header.functions

    def require_unchanged(self, source: Path) -> None:
        own, *others = self.hashes
        files = [source, *(source.resolve().parent / name for name in others)]
        for file, name in zip(files, [own, *others], strict=True):
            if not file.is_file() or file_hash(file) != self.hashes[name]:
                raise CannotRun(f"{file} has changed since {self.path} was recorded. {AGAIN}")

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer:
        drawn = self.lines.get(_key(name, arguments, stream))
        line = drawn or self.lines.get(_key(name, arguments, None))
        if line is None:
            raise CannotRun(
                f"this call of {name} was never recorded in {self.path}: its arguments, or its "
                f"seed if it draws random numbers, are new. {AGAIN}"
            )
        if not line.steady:
            raise CannotRun(
                f"R gave different answers to this same call of {name}, so it cannot be replayed"
            )
        try:
            value, after = _unpack(line.value), _unpack(line.stream)
        except (ValueError, zlib.error):
            raise CannotRun(f"the record {self.path} is damaged. {AGAIN}") from None
        return Answer(value, line.error, line.warnings, after, drawn is not None)


class Recorder:
    """Answers from a live R, each added to the record as it comes.

    Earlier lines stay while the source is unchanged, so a run of some tests loses no others.
    """

    def __init__(self, path: Path, session: Session) -> None:
        self.path, self.session = path.resolve(), session
        self.version, self.functions = session.version, session.functions
        folder = session.files[0].parent
        hashes = {Path(os.path.relpath(f, folder)).as_posix(): file_hash(f) for f in session.files}
        header, self.lines = _read(path)
        if header and (other := next(iter(header.sha256))) != session.files[0].name:
            raise CannotRun(f"{path} is the record of {other}; delete it, or give another path")
        if header is None or header.sha256 != hashes:
            header, self.lines = Header(FORMAT, self.version, hashes, self.functions), {}
        self.seen: set[str] = set()
        tidy = b"".join([_json(header), *map(_json, self.lines.values())])
        if not path.exists() or path.read_bytes() != tidy:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(tidy)

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer:
        answer = self.session.call(name, arguments, stream)
        key = _key(name, arguments, stream if answer.drew else None)
        value, after = _pack(answer.value), _pack(answer.stream)
        line = Line(name, key, self.version, answer.error, answer.warnings, value, after)
        known = self.lines.get(key)
        if key in self.seen and line != known:
            line = line._replace(steady=False)
        self.seen.add(key)
        if line != known:
            # Rewriting the file for each call would take quadratic time. A line is one write.
            with self.path.open("ab", buffering=0) as file:
                file.write(_json(line))
            self.lines[key] = line
        return answer
