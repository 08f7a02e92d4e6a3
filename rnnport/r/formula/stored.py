"""A variable as JSON holds it, in today's format and in format 1."""

from collections.abc import Collection, Mapping

from rnnport.r.factors import NA_LEVEL
from rnnport.r.formula.contrasts import Table
from rnnport.r.formula.syntax import Call, Name, Node, call, deparse, parse, rebuilt
from rnnport.r.formula.variables import Variable


def written(variable: Variable) -> dict[str, object]:
    levels = [None if v is NA_LEVEL else v for v in variable.levels or ()]
    fields = {**vars(variable), "code": deparse(variable.node, exact=True)}
    del fields["node"]
    return fields | ({"levels": levels} if levels else {})


def variable(
    label: str,
    code: str,
    levels: list[str | None] | None,
    ordered: bool,
    contrasts: Table | None,
    kind: str = "",
    names: list[str] | None = None,
) -> Variable:
    found = None if levels is None else [NA_LEVEL if v is None else v for v in levels]
    # Format 1 kept no kinds.
    kind = kind or (
        "factor" if found not in (None, ["FALSE", "TRUE"]) else "logical" if found else "number"
    )
    return Variable(label, parse(code), kind, found, ordered, contrasts, names)


def upgraded(label: str, scales: Mapping[str, list[float]], times: Collection[str]) -> str:
    """Today's code for what a label meant in format 1, which its model was trained on.

    There, dates and times were plain counts, and log(x, base) was a quotient.
    """

    def is_time(node: Node) -> bool:
        return isinstance(node, Name) and node.text in times

    def as_levels(node: Node) -> Node:
        return call("factor", node) if is_time(node) else upgrade(node)

    def upgrade(node: Node) -> Node:
        match node:
            case Name() if is_time(node):
                return call("as.numeric", node)
            case Call("factor" | "as.factor" | "ordered", (only,)) if is_time(only):
                return node
            case Call("==" | "!=", sides) if any(isinstance(side, str) for side in sides):
                return rebuilt(node, as_levels)
            case Call("log", (x, Call("=", (_, base)) | base)):
                return call("(", call("/", call("log", upgrade(x)), call("log", upgrade(base))))
            case Call("scale", (x, *_)):
                return call("scale", upgrade(x), *scales[deparse(node)])
        return rebuilt(node, upgrade)

    node = parse(label)
    return label if isinstance(node, Name) else deparse(upgrade(node), exact=True)
