"""R code as text, as R's ``deparse`` writes it, but with long lines unbroken and no digit lost."""

import math
from collections.abc import Iterable

import numpy as np

from rnnport.r.files.nodes import (
    ATOMIC,
    ENVIRONMENTS,
    NA_INTEGER,
    NAMED_ENVIRONMENTS,
    Node,
    Word,
    altered,
    is_na,
    length,
    pairs,
    without,
    words,
)
from rnnport.r.text import number_text, quoted_name

# Text, a change of indentation that starts a new line, or a node that is still to be written.
type Piece = str | int | Node

_OPERATORS = [  # from the loosest; "u" marks one that has a single operand
    *("? u?", "=", "<- <<-", "~ u~", "| ||", "& &&", "u!", "== != < > <= >=", "+ -", "* /"),
    *("%any%", ":", "u+ u-", "^", "$ @ [ [[", ":: :::"),
]
_RANKS = {name: rank for rank, names in enumerate(_OPERATORS) for name in names.split()}
_UNSPACED = ("/", "^", ":", "$", "@", "::", ":::")
_FROM_THE_RIGHT = ("^", "<-", "<<-", "=")
_KEYWORDS = ("if", "for", "while", "repeat", "function")
_ESCAPES = {code: f"\\{code:03o}" for code in [*range(32), 127]} | {
    ord(character): f"\\{letter}"
    for character, letter in zip('\\"\a\b\f\n\r\t\v', '\\"abfnrtv', strict=True)
}
_MISSING = {"integer": "NA_integer_", "double": "NA_real_", "character": "NA_character_"}
_DEEPEST_INDENT = 40


def deparse(node: Node) -> str:
    pending: list[Piece] = [node]
    written = []
    indent = 0
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            written.append(piece)
        elif isinstance(piece, int):
            indent += piece
            written.append("\n" + "    " * min(indent, _DEEPEST_INDENT))
        else:
            pending += reversed(_pieces(piece))
    return "".join(written)


def _pieces(node: Node) -> list[Piece]:
    kind = node.type
    if kind in ATOMIC or kind in ("list", "expression"):
        return _constant(node)
    if kind in ENVIRONMENTS:
        name = kind if kind in NAMED_ENVIRONMENTS else "".join(map(str, node.words[:1]))
        prefix = "namespace:" if kind == "namespace" else ""
        return [f"<environment: {prefix}{name}>" if name else "<environment>"]
    match kind:
        case "NULL":
            return ["NULL"]
        case "symbol":
            return [quoted_name(str(node.words[0]))]
        case "missing":
            return []
        case "language":
            return _call(node)
        case "pairlist" | "...":
            return ["pairlist(", *_arguments(pairs(node)), ")"]
        case "closure":
            return _function(node.items[1], node.items[2])
        case "promise":
            return ["<promise: ", node.items[2], ">"]
        case "builtin" | "special":
            return [f".Primitive({_quoted(node.words[0])})"]
        case "fault" | "undecoded":
            return [f"<unreadable: {node.words[0]!s}>"]
    return ["<pointer>" if kind == "externalptr" else f"<{kind}>"]


def _arguments(items: Iterable[tuple[str, Piece]]) -> list[Piece]:
    pieces: list[Piece] = []
    for name, item in items:
        pieces += [", ", f"{quoted_name(str(name))} = " if name else "", item]
    return pieces[1:]


def _function(formals: Node, body: Node) -> list[Piece]:
    named = [
        ("", quoted_name(name)) if default.type == "missing" else (name, default)
        for name, default in pairs(formals)
    ]
    return ["function(", *_arguments(named), ") ", body]


def _head(call: Node) -> str:
    is_named = call.type == "language" and call.items[0].type == "symbol"
    return str(call.items[0].words[0]) if is_named else ""


def _rank(node: Node) -> float:
    """How tightly the code holds together: infinite unless it is an operation."""
    head = _head(node)
    operands = len(node.items) - 1
    if node.type == "closure" or head in _KEYWORDS:
        return -1
    if node.type in ("integer", "double") and length(node) == 1 and _is_negative(node):
        return _RANKS["u-"]
    if head in ("[", "[[") and operands:
        return _RANKS[head]
    if len(head) > 1 and head[0] == head[-1] == "%":
        head = "%any%"
    if head.startswith("u") or operands not in (1, 2) or any(node.words[1:]):
        return math.inf
    return _RANKS.get("u" + head if operands == 1 else head, math.inf)


@np.errstate(invalid="ignore")
def _is_negative(node: Node) -> bool:
    return bool(node.values[0] < 0) and (node.type == "double" or node.values[0] != NA_INTEGER)


def _operand(node: Node, least: float, is_last: bool = False) -> list[Piece]:
    """Code that R built, rather than parsed, may lack the brackets that its text needs."""
    rank = _rank(node)
    runs_to_the_end = is_last and (rank == -1 or len(node.items) <= 2)
    return [node] if rank >= least or runs_to_the_end else ["(", node, ")"]


def _call(call: Node) -> list[Piece]:
    head = _head(call)
    operands = call.items[1:]
    rank = _rank(call)
    arguments = list(pairs(call))[1:]
    match head, operands:
        case "(", [inner]:
            return ["(", inner, ")"]
        case "{", _:
            lines = [piece for line in operands for piece in (0, line)]
            return ["{", 1, *lines[1:], -1, "}"] if lines else ["{", 0, "}"]
        case "if", [test, yes]:
            return ["if (", test, ") ", yes]
        case "if", [test, yes, no]:
            return ["if (", test, ") ", yes, " else ", no]
        case "for", [name, values, body]:
            return ["for (", name, " in ", values, ") ", body]
        case "while", [test, body]:
            return ["while (", test, ") ", body]
        case "repeat", [body]:
            return ["repeat ", body]
        case "break" | "next", []:
            return [head]
        case "function", [formals, body, *_]:
            return _function(formals, body)
        case "[" | "[[", [whole, *_]:
            return [*_operand(whole, rank), head, *_arguments(arguments[1:]), "]" * len(head)]
        case _, [only] if 0 <= rank < math.inf:
            return [head, *_operand(only, rank, True)]
        case _, [left, right] if 0 <= rank < math.inf:
            leaning = head in _FROM_THE_RIGHT
            return [
                *_operand(left, rank + leaning),
                head if head in _UNSPACED else f" {head} ",
                *_operand(right, rank + (not leaning), True),
            ]
    return [*_operand(call.items[0], _RANKS["$"]), "(", *_arguments(arguments), ")"]


def _constant(node: Node) -> list[Piece]:
    others = without(node.attributes, "names", "srcref")
    if others:
        bare = altered(node, without(node.attributes, *others))
        return ["structure(", *_arguments([("", bare), *others.items()]), ")"]
    given = node.attributes.get("names")
    names = words(given) if given is not None and given.type == "character" else []
    n = length(node)
    if not names and _is_range(node):
        return [f"{node.values[0]}:{node.values[-1]}"]
    if node.type in ATOMIC and not n:
        return [f"{node.type.replace('double', 'numeric')}(0)"]
    items = _literals(node) if node.type in ATOMIC else node.items
    pieces = _arguments(zip(names if len(names) == n else [""] * n, items, strict=True))
    if node.type not in ATOMIC:
        return [f"{node.type}(", *pieces, ")"]
    pieces = ["c(", *pieces, ")"] if n > 1 or names else pieces
    return ["as.raw(", *pieces, ")"] if node.type == "raw" else pieces


def _is_range(node: Node) -> bool:
    if node.type != "integer" or length(node) < 2 or node.values[0] == NA_INTEGER:
        return False
    return bool((np.diff(node.values.astype(np.int64)) == 1).all())


def _literals(node: Node) -> list[str]:
    texts: list[str | None]
    match node.type:
        case "character":
            texts = [None if word is None else _quoted(word) for word in node.words]
        case "double":
            texts = _doubles(node.values)
        case "complex":
            parts = _doubles(node.values.view(float))
            texts = [
                a and b and f"{a}{'' if b[0] == '-' else '+'}{b}i"
                for a, b in zip(parts[::2], parts[1::2], strict=True)
            ]
        case "raw":
            texts = [f"0x{x:02x}" for x in node.values.tolist()]
        case "integer":
            texts = [None if x == NA_INTEGER else f"{x}L" for x in node.values.tolist()]
        case _:
            texts = [None if x == NA_INTEGER else str(x != 0).upper() for x in node.values.tolist()]
    missing = "NA" if any(texts) else _MISSING.get(node.type, "NA")
    return [text or missing for text in texts]


def _doubles(values: np.ndarray) -> list[str | None]:
    return [
        None if is_missing else _exact_text(x)
        for x, is_missing in zip(values.tolist(), is_na(values), strict=True)
    ]


def _exact_text(x: float) -> str:
    return number_text(x, 15 if float(f"{x:.15g}") == x else 17)


def _quoted(word: Word) -> str:
    text = word.decode("latin-1") if isinstance(word, bytes) else str(word)
    return f'"{text.translate(_ESCAPES)}"'
