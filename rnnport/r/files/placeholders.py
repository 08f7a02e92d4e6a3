"""What stands for R's code, environments and pointers. Each shows what it is, and none can run."""

from collections.abc import Callable
from functools import cached_property

from rnnport.r.files.deparse import deparse
from rnnport.r.files.nodes import ENVIRONMENTS, Node, pairs

type Convert = Callable[[Node, str], object]


class RObject:
    """An R object that has no Python form. `str` gives R's text, and `write_rds` takes it back."""

    def __init__(self, node: Node, convert: Convert) -> None:
        self.node = node
        self._convert = convert

    def __str__(self) -> str:
        return deparse(self.node)

    def __repr__(self) -> str:
        text = " ".join(str(self).split())
        text = text if len(text) <= 200 else f"{text[:200]}..."
        kind = type(self).__name__.removeprefix("R").lower()
        return text if text.startswith("<") else f"<R {kind}: {text}>"

    def __deepcopy__(self, memo: object) -> RObject:
        return self  # it never changes


class Symbol(RObject):
    """A name in R code."""

    @property
    def name(self) -> str:
        return str(self.node.words[0])


class RCall(RObject):
    """A call, such as a formula: that is a call to `~`."""

    @cached_property
    def function(self) -> object:
        return self._convert(self.node.items[0], "a call's function")

    @cached_property
    def arguments(self) -> list[tuple[str | None, object]]:
        given = list(pairs(self.node))[1:]
        return [(name or None, self._convert(item, name or "an argument")) for name, item in given]


Call = RCall  # the name that pickles of earlier releases hold


class Function(RObject):
    """`str` gives its source, without comments."""


class Environment(RObject):
    """Its objects are converted only when asked for, since it may hold itself."""

    @cached_property
    def _bindings(self) -> dict[str, Node]:
        frames = [self.node.items[1], *self.node.items[2].items] if self.node.items else []
        return {name: item for frame in frames for name, item in pairs(frame)}

    @property
    def names(self) -> list[str]:
        return sorted(self._bindings)

    def __getitem__(self, name: str) -> object:
        return self._convert(self._bindings[name], name)

    def __contains__(self, name: object) -> bool:
        return name in self._bindings

    __iter__ = None  # or Python would try env[0], env[1], ...


KINDS: dict[str, type[RObject]] = {
    "language": RCall,
    **dict.fromkeys(("symbol", "missing"), Symbol),
    **dict.fromkeys(("closure", "builtin", "special"), Function),
    **dict.fromkeys(ENVIRONMENTS, Environment),
}
