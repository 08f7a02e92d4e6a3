"""An expression of step_mutate, rewritten in the functions that formulas have."""

from collections.abc import Mapping

from rnnport.r.formula.matching import MatchedCall, named, written_out
from rnnport.r.formula.syntax import Call, Name, Node, call, rebuilt
from rnnport.steps.labels import LevelSet


def in_base_r(node: Node, factors: Mapping[str, LevelSet]) -> Node:
    """`factors` are those whose levels are fixed. The evaluator refuses the codes of any other."""
    node = rebuilt(node, lambda child: in_base_r(child, factors))
    match node:
        case Name("NA_real_" | "NA_integer_" | "NA_character_"):
            return None
        case Call("as.numeric" | "as.integer", (Name(name) as factor,)) if name in factors:
            return call("match", factor, written_out(factors[name].levels))
        case Call("if_else" | "dplyr::if_else", given):
            arguments = MatchedCall("if_else", "condition true false", given)
            return call("ifelse", arguments["condition"], arguments["true"], arguments["false"])
        case Call("$", (Name(".data"), Name() as column)):
            return column
        case Call("between" | "dplyr::between", given):
            arguments = MatchedCall("between", "x left right", given)
            x = arguments["x"]
            return call("&", call(">=", x, arguments["left"]), call("<=", x, arguments["right"]))
        case Call("replace_na" | "tidyr::replace_na", given):
            arguments = MatchedCall("replace_na", "data replace", given)
            return _first_present(arguments["data"], arguments["replace"])
        case Call("coalesce" | "dplyr::coalesce", (_, *_) as given):
            return _first_present(*given)
        case Call("case_when" | "dplyr::case_when", given):
            return _case_when(given)
    return node


def _first_present(*values: Node) -> Node:
    *earlier, result = values
    for value in reversed(earlier):
        result = call("ifelse", call("is.na", value), result, value)
    return result


def _case_when(cases: tuple[Node, ...]) -> Node:
    """The value of the first condition that is true. One that is NA counts as false."""
    result = dict(map(named, cases)).get(".default")
    for case in reversed(cases):
        match case:
            case Call("=", (Name(".default"), _)):
                pass
            case Call("~", (True, value)):
                result = value
            case Call("~", (condition, value)):
                holds = call("&", call("!", call("is.na", condition)), condition)
                result = call("ifelse", holds, value, result)
            case _:
                raise ValueError("case_when takes only cases such as x > 0 ~ 1, and .default")
    return result
