"""What a formula asks of a table: its target, the columns to read, and the model's terms."""

from collections.abc import Collection

from rnnport.r.formula import BUILT_IN
from rnnport.r.formula.syntax import (
    Call,
    Name,
    Node,
    deparse,
    names_in,
    parse,
    rebuilt,
    without_tables,
)
from rnnport.r.formula.terms import Terms
from rnnport.tables.options import Names


def _respelled(node: Node, names: Names) -> Node:
    """The same tree, with each column named as the file spells it."""
    if not isinstance(node, Name):
        return rebuilt(node, lambda child: _respelled(child, names))
    is_column = node.text != "." and node.text not in BUILT_IN
    return Name(names.columns[names.find(node.text)]) if is_column else node


class Formula:
    """The formula of ``rnnport train``, on a table with these names."""

    def __init__(self, text: str, names: Names) -> None:
        (tree,) = without_tables([parse(text)])
        match _respelled(tree, names):
            case Call("~", (Name(target), right)):
                self.of_classes = False
            case Call("~", (Call("factor" | "as.factor", (Name(target),)), right)):
                self.of_classes = True
            case _:
                raise ValueError(f"the formula needs one column on the left; got {text!r:.80}")
        self.target = target
        known = {*names.columns, "."}
        self.named = known.intersection(names_in(right))  # even if only to be subtracted
        if target in self.named:
            raise ValueError(f"the target {target!r} is on both sides of the formula")
        others = [name for name in names.columns if name and name != target]
        terms = Terms("~ " + deparse(right), others)
        if terms.offsets:
            raise ValueError("a network has no use for offset(); make it a term or leave it out")
        self.intercept = terms.intercept
        self.terms: dict[str, set[str]] = {}  # the columns that each reads, by its label
        for term in terms.terms:
            nodes = [terms.variables[v] for v in term]
            read = {name for node in nodes for name in names_in(node)}
            self.terms[":".join(map(deparse, nodes))] = known & read
        self.used = {name for read in self.terms.values() for name in read}
        # In a column that is computed with, a word such as 07 is a number and not a code.
        calls = [v for v in terms.variables if isinstance(v, Call) and "factor" not in v.function]
        self.computed = {name for call in calls for name in names_in(call)}

    def features(self, columns: Collection[str]) -> str:
        """The right side for these columns. A dot stays one: spelled out, it may be very long."""
        known = set(columns)
        added = [label for label, read in self.terms.items() if read <= known]
        parts = [f" + {label}" for label in added]
        if "." in self.named:
            plain = dict.fromkeys(deparse(Name(name)) for name in columns)
            parts = [" + ."]
            parts += [f" - {label}" for label in plain if label not in self.terms]
            parts += [f" + {label}" for label in added if label not in plain]
        if not self.intercept:
            parts.append(" - 1")
        return "~" + "".join(parts).removeprefix(" +")
