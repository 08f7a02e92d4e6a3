"""R expressions as trees: formulaic's tokeniser and parser, given R's table of operators.

formulaic would evaluate a call such as log(x) as Python. Here calls are only ever trees.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize, tokens_to_ast
from formulaic.parser.types import Operator, OperatorResolver, Token

from rnnport.r.text import number_text, quoted_name

MAX_CHARACTERS = 200_000
MAX_DEPTH = 100

# From the loosest to the tightest. "call" joins a function's name to its arguments.
_PRECEDENCE = ", = ~ | & ! <,>,<=,>=,==,!= +,- *,/ in : sign ^ call"
_LEVELS = [level.split(",") if level != "," else [","] for level in _PRECEDENCE.split()]
_RANK = {symbol: rank for rank, level in enumerate(_LEVELS) for symbol in level}
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_UNSPACED = {"^", ":", "/"}
_CONSTANTS = {"TRUE": True, "FALSE": False}


class Name(NamedTuple):
    text: str


class Call(NamedTuple):
    """A function, an operator or "(", with its arguments."""

    function: str
    args: tuple[Any, ...]


class Sum(NamedTuple):
    """a + b - c, kept flat because formulas chain thousands of terms."""

    parts: tuple[tuple[str, Any], ...]


Node = Name | Call | Sum | float | bool | str


class _Grammar(OperatorResolver):
    @property
    def operators(self) -> list[Operator]:
        infix = [
            Operator(s, arity=2, precedence=rank, associativity="right" if s == "^" else "left")
            for s, rank in _RANK.items()
            if s not in ("!", "sign")
        ]
        # A prefix operator is marked with x, or with xx in an exponent, where it binds tighter.
        prefix = {"~x": "~", "!x": "!", "-x": "sign", "+x": "sign", "-xx": "^", "+xx": "^"}
        return infix + [
            Operator(s, arity=1, precedence=_RANK[level], fixity="prefix")
            for s, level in prefix.items()
        ]


def parse(text: str) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a formula may have {MAX_CHARACTERS} characters; got {len(text)}")
    try:
        return _node(tokens_to_ast(_marked(_tokens(text, 0)), _Grammar()), 0)
    except (FormulaicError, IndexError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"cannot read the formula {text!r:.200}: {cause}") from None


def _operator(symbol: str) -> Token:
    return Token(symbol, kind="operator")


def _tokens(text: str, depth: int) -> Iterator[Token]:
    """formulaic's tokens, with its opaque calls opened up. Values are still in R's spelling."""
    _check_depth(depth)
    for token in tokenize(text):
        word, start = token.token, text[token.source_start or 0]
        if start == "`":
            yield Token(_unescaped(word), kind="name")
        elif token.kind is Token.Kind.PYTHON:
            function, _, inside = word.partition("(")
            if start == "{" or not word.endswith(")") or "[" in function:
                raise ValueError(f"a formula cannot hold {word!r:.80}")
            yield from (Token(function, kind="name"), Token("(", kind="context"))
            yield from _tokens(inside[:-1], depth + 1)
            yield Token(")", kind="context")
        elif token.kind is Token.Kind.OPERATOR and start != "%":
            # formulaic runs neighbouring operators together.
            for symbol in re.findall(r"\*\*|[<>=!]=|.", word):
                yield _operator("^" if symbol == "**" else symbol)
        elif token.kind in (Token.Kind.NAME, Token.Kind.VALUE):
            literal = _NUMBER.match(word) or start in "'\"" or word in _CONSTANTS
            yield Token(word, kind="value" if literal else "name")
        else:
            yield token


def _marked(tokens: Iterator[Token]) -> list[Token]:
    """Mark prefix operators and calls, and mend numbers such as 1e-3."""
    out: list[Token] = []
    for token in tokens:
        after_operand = bool(out) and (
            out[-1].kind in (Token.Kind.NAME, Token.Kind.VALUE) or out[-1].token == ")"
        )
        if token.kind is Token.Kind.CONTEXT and token.token in "[]":
            raise ValueError("a formula cannot hold square brackets")
        if token.kind is Token.Kind.CONTEXT and token.token == "(":
            # R keeps parentheses in a column's name, so they stay in the tree as a call.
            out += [*([] if after_operand else [Token("(", kind="name")]), _operator("call")]
        elif token.kind is Token.Kind.OPERATOR and not after_operand and token.token in "~!+-":
            token = _operator(token.token + ("xx" if out and out[-1].token == "^" else "x"))
        elif token.kind is Token.Kind.VALUE and len(out) > 1 and out[-2].kind is token.kind:
            number = out[-2].token + out[-1].token + token.token
            if _NUMBER.fullmatch(number):
                token, out[-2:] = Token(number, kind="value"), []
        out.append(token)
    return out


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"a formula may be nested at most {MAX_DEPTH} deep")


def _chain(tree: Any, symbols: tuple[str, ...]) -> list[tuple[str, Any]]:
    """The operands of a run of left-associative operators, each with the one before it."""
    parts = []
    while not isinstance(tree, Token) and tree.operator.symbol in symbols:
        parts.append((tree.operator.symbol, tree.args[1]))
        tree = tree.args[0]
    return [(symbols[0], tree), *reversed(parts)]


def _node(tree: Any, depth: int) -> Node:
    _check_depth(depth)
    if tree is None:
        raise ValueError("the formula is empty")
    if isinstance(tree, Token):
        return Name(tree.token) if tree.kind is Token.Kind.NAME else _literal(tree.token)
    symbol = tree.operator.symbol
    if symbol in ("+", "-"):
        return Sum(tuple((s, _node(part, depth + 1)) for s, part in _chain(tree, ("+", "-"))))
    if symbol != "call":
        return Call(symbol.rstrip("x"), tuple(_node(arg, depth + 1) for arg in tree.args))
    function, args = tree.args
    if not isinstance(function, Token):
        raise ValueError("an operator is missing before a parenthesis in the formula")
    return Call(function.token, tuple(_node(arg, depth + 1) for _, arg in _chain(args, (",",))))


def _literal(word: str) -> Node:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if word[0] in "'\"":
        return _unescaped(word[1:-1])
    if not _NUMBER.fullmatch(word):
        raise ValueError(f"{word!r} is neither a number nor a name; put a name in backticks")
    return float(word)


def deparse(node: Node) -> str:
    """Write a tree as R does in the names of columns.

    >>> deparse(parse("I((a+`b c`) ^ 2/1e-3*-x)"))
    'I((a + `b c`)^2/0.001 * -x)'
    """
    match node:
        case Name(text):
            return quoted_name(text)
        case Sum(parts):
            return "".join(f" {sign} {deparse(part)}" for sign, part in parts)[3:]
        case Call(symbol, (only,)) if symbol in _RANK:
            return symbol + deparse(only)
        case Call(symbol, (left, right)) if symbol in _RANK:
            gap = "" if symbol in _UNSPACED else " "
            return gap.join([deparse(left), "%in%" if symbol == "in" else symbol, deparse(right)])
        case Call(function, args):
            return f"{function.strip('(')}({', '.join(map(deparse, args))})"
        case bool():
            return str(node).upper()
        case str():
            return '"' + node.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return number_text(node)


def names_in(node: Node) -> list[str]:
    """The columns that an expression reads."""
    match node:
        case Name(text):
            return [text]
        case Sum(parts):
            return [name for _, part in parts for name in names_in(part)]
        case Call("=", (_, Name("T" | "F"))):
            return []
        case Call("=", (_, value)):
            return names_in(value)
        case Call(_, args):
            return [name for arg in args for name in names_in(arg)]
    return []
