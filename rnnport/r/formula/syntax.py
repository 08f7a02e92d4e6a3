"""R expressions as trees, read from text and written back. Nothing here evaluates them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rnnport.r.decimals import read_decimals
from rnnport.r.text import number_text, quoted_name

MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 100

# From the loosest to the tightest. "sign" is a leading + or -, and "%%" any operator like %in%.
_LEVELS = "~ ; | ; & ; ! ; < > <= >= == != ; + - ; * / ; %% ; : ; sign ; ^"
_RANK = {s: rank for rank, level in enumerate(_LEVELS.split(";")) for s in level.split()}
_UNSPACED = {"^", ":", "/", "$"}
_NAME_FIRST = ("=", "$")  # their first argument is a name, and no expression
_CONSTANTS = {"TRUE": True, "FALSE": False, "NA": None, "Inf": math.inf, "NaN": math.nan}
_ESCAPES = dict(zip("abfnrtv\\\"'`", "\a\b\f\n\r\t\v\\\"'`", strict=True))
_ESCAPED = {ord(char): "\\" + letter for letter, char in _ESCAPES.items() if char not in "'`"}
_TOKEN = re.compile(
    r"""( (?:0[xX][0-9a-fA-F]+ | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?) L?
        | (?:[^\W\d_]|\.) [\w.]* (?:::[\w.]+)?
        | `(?:[^`\\]|\\.)++` | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+'
        | %[^%\s]*% | \*\* | <- | [<>=!]= | [^\s`"']
        ) | \S.*  # a quote that is never closed gives an empty token""",
    re.VERBOSE | re.DOTALL,
)


class Name(NamedTuple):
    text: str


class Call(NamedTuple):
    """A function, an operator or "(", with its arguments. `name = value` is a call of "="."""

    function: str
    args: tuple[Node, ...]


class Sum(NamedTuple):
    """a + b - c, kept flat because formulas chain thousands of terms."""

    parts: tuple[tuple[str, Node], ...]


type Node = Name | Call | Sum | float | int | bool | str | None  # None is NA


def call(function: str, *args: Node, **named: Node) -> Call:
    return Call(function, (*args, *(Call("=", (Name(k), v)) for k, v in named.items())))


def parse(text: str, like_r: bool = False) -> Node:
    """With `like_r`, decimals get R's last bit. Otherwise they are read as `deparse` wrote them."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a formula may have {MAX_CHARACTERS} characters; got {len(text)}")
    try:
        parser = _ExpressionParser(text, like_r)
        tree = parser.expression(0, 0)
        parser.expect("")
        check_depth(tree)
    except ValueError as error:
        raise ValueError(f"cannot read the formula {text!r:.200}: {error}") from None
    return tree


def check_depth(node: Node, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    for child in children(node):
        check_depth(child, depth + 1)


def _rank(symbol: str) -> int:
    return _RANK.get("%%" if len(symbol) > 1 and symbol[0] == "%" else symbol, -1)


class _ExpressionParser:
    """Precedence climbing over a stack of tokens, which ends in empty ones."""

    def __init__(self, text: str, like_r: bool) -> None:
        self.like_r = like_r
        tokens = _TOKEN.findall(text)
        if "" in tokens:
            raise ValueError("a quote or backtick is never closed")
        self.tokens = ["", "", *("^" if token == "**" else token for token in reversed(tokens))]

    def take(self, token: str) -> bool:
        return self.tokens[-1] == token and self.tokens.pop() == token

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise _unexpected(self.tokens[-1])

    def expression(self, loosest: int, depth: int) -> Node:
        left = self.operand(depth)
        while True:
            symbol = self.tokens[-1]
            rank = _rank(symbol)
            if rank < loosest or symbol in ("!", "sign"):
                return left
            if symbol in ("+", "-"):
                parts = [("+", left)]
                while self.tokens[-1] in ("+", "-"):
                    parts.append((self.tokens.pop(), self.expression(rank + 1, depth + 1)))
                left = Sum(tuple(parts))
            else:
                self.tokens.pop()
                tightest = rank if symbol == "^" else rank + 1  # only ^ groups from the right
                left = call(symbol, left, self.expression(tightest, depth + 1))

    def operand(self, depth: int) -> Node:
        check_depth(None, depth)
        token = self.tokens.pop()
        if token in ("~", "!", "+", "-"):
            rank = _RANK["sign" if token in "+-" else token]
            return call(token, self.expression(rank, depth + 1))
        if token == "(":
            inner = self.expression(0, depth + 1)
            self.expect(")")
            return call("(", inner)  # R keeps parentheses in a column's name
        atom = _atom(token, self.like_r)
        if isinstance(atom, Name) and self.take("$"):
            return call("$", atom, self.name())
        if not (isinstance(atom, Name) and self.take("(")):
            return atom
        args: list[Node] = []
        while not self.take(")"):
            if args:
                self.expect(",")
            args.append(self.argument(depth + 1))
        return Call(atom.text, tuple(args))

    def name(self) -> Name:
        token = self.tokens.pop()
        atom = _atom(token, self.like_r)
        if not isinstance(atom, Name):
            raise _unexpected(token)
        return atom

    def argument(self, depth: int) -> Node:
        match self.expression(0, depth):
            case Name(name) | str(name) if self.take("="):
                return call("=", Name(name), self.expression(0, depth))
            case value:
                return value


def _unexpected(token: str) -> ValueError:
    if not token:
        return ValueError("it ends too soon")
    hint = "; name each column by itself" if token in "$[" else "; put an odd name in backticks"
    return ValueError(f"{token!r:.40} is unexpected{hint}")


def _atom(token: str, like_r: bool) -> Node:
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if token == "NULL":
        raise ValueError("it cannot hold NULL; leave that argument out")
    if token.startswith(("`", "'", '"')):
        text = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescape, token[1:-1], flags=re.DOTALL)
        return Name(text) if token[0] == "`" else text
    if re.match(r"\.?[0-9]", token):
        return _number(token, like_r)
    if not re.match(r"[^\W_]|\.", token):
        raise _unexpected(token)
    return Name(token)


def _number(token: str, like_r: bool) -> float:
    digits = token.removesuffix("L")
    if digits[1:2] in ("x", "X"):
        value = float.fromhex(digits)
    elif like_r and not digits.isdigit():
        value = float(read_decimals([digits])[0])
    else:
        value = float(digits)
    is_integer = token.endswith("L") and value.is_integer() and value < 2**31
    return int(value) if is_integer else value


def _unescape(match: re.Match[str]) -> str:
    if len(match[1]) > 1:
        return chr(int(match[1][1:], 16))
    if match[1] not in _ESCAPES:
        raise ValueError(f"the escape {match[0]} is not known; write the character itself")
    return _ESCAPES[match[1]]


def deparse(node: Node, exact: bool = False) -> str:
    """Write a tree as R does in the names of columns, or so that `parse` gives it back exactly.

    >>> deparse(parse("I((a+`b c`) ^ 2L/1e-3*-x)")), deparse(parse("x^2L"), exact=True)
    ('I((a + `b c`)^2/0.001 * -x)', 'x^2L')
    """
    match node:
        case Name(text):
            return quoted_name(text)
        case Sum(parts):
            return "".join(f" {sign} {deparse(part, exact)}" for sign, part in parts)[3:]
        case Call("~" | "!" | "+" | "-" as symbol, (only,)):
            return symbol + deparse(only, exact)
        case Call(symbol, (left, right)) if symbol in _NAME_FIRST or _rank(symbol) >= 0:
            gap = "" if symbol in _UNSPACED else " "
            return gap.join([deparse(left, exact), symbol, deparse(right, exact)])
        case Call(function, args):
            return f"{function.strip('(')}({', '.join(deparse(arg, exact) for arg in args)})"
        case None:
            return "NA"
        case bool():
            return str(node).upper()
        case int():
            return f"{node}L" if exact else str(node)
        case str():
            return f'"{node.translate(_ESCAPED)}"'
    text = number_text(node)
    return repr(node) if exact and math.isfinite(node) and float(text) != node else text


def children(node: Node) -> tuple[Node, ...]:
    """The expressions directly inside one. An argument's name is not one, nor the d of d$x."""
    match node:
        case Sum(parts):
            return tuple(part for _, part in parts)
        case Call(function, args):
            return args[1:] if function in _NAME_FIRST else args
    return ()


def rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    """The same expression, with `change` applied to each of its children."""
    match node:
        case Sum(parts):
            return Sum(tuple((sign, change(part)) for sign, part in parts))
        case Call(function, args):
            name = args[:1] if function in _NAME_FIRST else ()
            return Call(function, (*name, *map(change, children(node))))
    return node


def descendants(node: Node) -> Iterator[Node]:
    """An expression, and all those inside it."""
    yield node
    for child in children(node):
        yield from descendants(child)


def without_tables(nodes: Sequence[Node]) -> list[Node]:
    """The expressions with each d$x as the column x.

    R would look for d in its workspace. Here the only table is the one given, so all must name one.
    """
    tables = set()

    def plain(node: Node) -> Node:
        match node:
            case Call("$", (Name(table), column)):
                tables.add(table)
                return column
        return rebuilt(node, plain)

    result = [plain(node) for node in nodes]
    if len(tables) > 1:
        raise ValueError(
            f"the formula reads the tables {' and '.join(sorted(tables))}; "
            "put its columns in one table"
        )
    return result


def names_in(node: Node) -> list[str]:
    """The names that an expression reads, but for a T or F that sets an option."""
    match node:
        case Name(text):
            return [text]
        case Call("=", (_, Name("T" | "F"))):
            return []
    return [name for child in children(node) for name in names_in(child)]
