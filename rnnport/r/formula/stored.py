"""An encoding's fields as JSON, in today's format and from every earlier one.

Format 1 kept each variable's label and not its code. Format 2 kept no units or zones of the
training columns (`measures`), so its models take new rows as they come. In both, the estimators
took a result such as log(0) for a gap.
"""

import json
from collections.abc import Collection, Mapping
from typing import Any

from rnnport.r.factors import NA_LEVEL
from rnnport.r.formula.measures import Measure
from rnnport.r.formula.syntax import Call, Name, Node, call, deparse, parse, rebuilt
from rnnport.r.formula.variables import LOGICAL_LEVELS, Variable

FORMAT = 3

type Fields = dict[str, Any]


def to_json(fields: Fields) -> str:
    variables = [_written(variable) for variable in fields["variables"]]
    return json.dumps({"format": FORMAT, **fields, "variables": variables})


def from_json(text: str) -> Fields:
    fields = json.loads(text)
    found = fields.pop("format")
    if found not in range(1, FORMAT + 1):
        raise ValueError(f"it has format {found!r}, and this rnnport reads 1 to {FORMAT}")
    if found == 1:
        _upgrade_format_1(fields)
    if found < 3:
        fields["undefined_is_gap"] = not fields["like_r"]
    fields["variables"] = [_variable(**written) for written in fields["variables"]]
    fields["measures"] = {name: Measure(*pair) for name, pair in fields.get("measures", {}).items()}
    return fields


def _written(variable: Variable) -> Fields:
    fields = {**vars(variable), "code": deparse(variable.node, exact=True)}
    del fields["node"]
    if variable.levels:
        fields["levels"] = [None if level is NA_LEVEL else level for level in variable.levels]
    return fields


def _variable(code: str, levels: list[str | None] | None, **fields: Any) -> Variable:
    variable = Variable(node=parse(code), **fields)
    if levels is not None:
        variable.levels = [NA_LEVEL if level is None else level for level in levels]
    return variable


def _upgrade_format_1(fields: Fields) -> None:
    scales = fields.pop("scales")
    fields["like_r"] = False
    for variable in fields["variables"]:
        variable["code"] = _upgraded(variable["label"], scales, fields["units"])
        if variable["levels"] is None:
            variable["kind"] = "number"
        elif tuple(variable["levels"]) == LOGICAL_LEVELS:
            variable["kind"] = "logical"
        else:
            variable["kind"] = "factor"


def _upgraded(label: str, scales: Mapping[str, list[float]], times: Collection[str]) -> str:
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
