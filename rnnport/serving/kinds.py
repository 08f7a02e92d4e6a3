"""What kind of column a saved formula expects, where R did not record it."""

from rnnport.r.formula.syntax import Call, Name, Node, children, names_in

_AS_LEVELS = ("factor", "as.factor", "ordered", "as.ordered", "relevel")
_FLAGGED = ("==", "!=", "ifelse", "scale")  # where a later T or F is likely TRUE or FALSE


def guess_kinds(node: Node, kind: str, kinds: dict[str, str]) -> None:
    """R records the type of a variable, not of the columns inside it; their use suggests it."""
    match node:
        case Name(text):
            if kinds.get(text) in (None, "text"):
                kinds[text] = "text" if kind == "factor" else kind
            return
        case Call("=", _) if not names_in(node):
            return
        case Call("I" | "(" | "=", _):
            wanted = [kind]
        case Call(function, _) if function in (*_AS_LEVELS, "is.na"):
            wanted = ["text"]
        case Call("==" | "!=" | "%in%" | "match", sides) if any(map(_is_text, sides)):
            wanted = ["text"]
        case Call("!" | "&" | "|", _):
            wanted = ["logical"]
        case Call("ifelse", _):
            wanted = ["logical", "number"]
        case _:
            wanted = ["number"]
    for k, child in enumerate(children(node)):
        is_flag = (
            k and child in (Name("T"), Name("F")) and getattr(node, "function", "") in _FLAGGED
        )
        guess_kinds(child, "text" if is_flag else wanted[min(k, len(wanted) - 1)], kinds)


def _is_text(node: Node) -> bool:
    return not names_in(node) and any(isinstance(n, str) for n in (node, *children(node)))
