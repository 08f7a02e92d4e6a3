"""What a formula asks of a table: its target, the columns to read, and the model's terms."""

from collections.abc import Collection

from rnnport.r.formula.matching import BUILT_IN
from rnnport.r.formula.syntax import Call, Name, Node, deparse, names_in, parse, rebuilt
from rnnport.r.formula.terms import Terms
from rnnport.tables.options import Names


def _respelled(node: Node, names: Names) -> Node:
    """The same tree, with each column named as the file spells it."""
    if not isinstance(node, Name):
        return rebuilt(node, lambda child: _respelled(child, names))
    is_column = node.text != "." and node.text not in BUILT_IN
    return Name(names.columns[names.find(node.text)]) if is_column else node


class Formula:
    def __init__(self, text: str, names: Names) -> None:
        match _respelled(parse(text), names):
            case Call("~", (Name(target) | Call("factor" | "as.factor", (Name(target),)) as y, x)):
                self.target, self.of_classes = target, y != Name(target)
            case _:
                raise ValueError(f"the formula needs one column on the left; got {text!r:.80}")
        known = {*names.columns, "."}
        self.named = known.intersection(names_in(x))  # even if only to be subtracted
        if target in self.named:
            raise ValueError(f"the target {target!r} is on both sides of the formula")
        terms = Terms("~ " + deparse(x), [n for n in names.columns if n and n != target])
        if terms.offsets:
            raise ValueError("a network has no use for offset(); make it a term or leave it out")
        self.intercept, self.terms = terms.intercept, dict[str, set[str]]()
        for nodes in (tuple(terms.variables[v] for v in term) for term in terms.terms):
            self.terms[":".join(map(deparse, nodes))] = known & {*names_in(Call(":", nodes))}
        calls = [v for v in terms.variables if isinstance(v, Call) and "factor" not in v.function]
        self.computed = {name for call in calls for name in names_in(call)}  # so 07 is a number
        self.used = set[str]().union(*self.terms.values())

    def features(self, columns: Collection[str]) -> str:
        """The right side for these columns. A dot stays one: spelled out, it may be very long."""
        labels, known = [deparse(Name(name)) for name in columns], set(columns)
        parts = [f" + {label}" for label, needs in self.terms.items() if needs <= known]
        if "." in self.named:
            plain = {f" + {label}" for label in labels}
            absent = [f" - {label}" for label in labels if label not in self.terms]
            parts = [" + .", *absent, *(part for part in parts if part not in plain)]
        return "~" + "".join(parts).removeprefix(" +") + " - 1" * (not self.intercept)
