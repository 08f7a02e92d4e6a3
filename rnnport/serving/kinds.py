"""What kind of column a saved formula expects, where R did not record it."""

from rnnport.r.formula import BUILT_IN
from rnnport.r.formula.syntax import Call, Name, Node, children, names_in
from rnnport.r.formula.variables import Variable

_AS_LEVELS = ("factor", "as.factor", "ordered", "as.ordered", "relevel")
_TAKE_FLAGS = ("==", "!=", "ifelse", "scale")  # where a later T or F is likely TRUE or FALSE
_FLAGS = (Name("T"), Name("F"))


def input_kinds(variables: list[Variable], types: list[str]) -> tuple[dict[str, str], list[str]]:
    """The kind of each column that the variables read, and the names of those that are guesses.

    `types` are R's dataClasses, in which a date and a date-time are both "other".
    """
    known: dict[str, str] = {}
    guesses: dict[str, str] = {}
    for variable, type in zip(variables, types, strict=True):
        if isinstance(variable.node, Name) and type != "other":
            known[variable.node.text] = variable.kind
        else:
            _guess(variable.node, variable.kind, guesses)
    # As in R, pi and the T of `x == T` are columns only if the new rows have them.
    known = {name: "number" for name in ("T", "F") if guesses.get(name) == "number"} | known
    kinds = {name: kind for name, kind in guesses.items() if name not in BUILT_IN} | known
    read = [name for variable in variables for name in names_in(variable.node) if name in kinds]
    return {name: kinds[name] for name in read}, [name for name in guesses if name not in known]


def _guess(node: Node, kind: str, kinds: dict[str, str]) -> None:
    """R records the type of a variable, not of the columns inside it; their use suggests it."""
    if isinstance(node, Name):
        if kinds.get(node.text) in (None, "text"):
            kinds[node.text] = "text" if kind == "factor" else kind
    elif names_in(node):
        for position, child in enumerate(children(node)):
            _guess(child, _argument_kind(node, position, kind), kinds)


def _argument_kind(node: Node, position: int, own_kind: str) -> str:
    match node:
        case Call(function, args) if (
            function in _TAKE_FLAGS and position and args[position] in _FLAGS
        ):
            return "text"  # the weakest guess, which any other use replaces
        case Call("I" | "(" | "=", _):
            return own_kind
        case Call(function, _) if function in (*_AS_LEVELS, "is.na"):
            return "text"
        case Call("==" | "!=" | "%in%" | "match", sides) if any(map(_is_text, sides)):
            return "text"
        case Call("!" | "&" | "|", _):
            return "logical"
        case Call("ifelse", _) if position == 0:
            return "logical"
    return "number"


def _is_text(node: Node) -> bool:
    return not names_in(node) and any(isinstance(n, str) for n in (node, *children(node)))
