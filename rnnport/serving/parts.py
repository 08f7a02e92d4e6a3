"""A saved R object, converted part by part: a workflow is mostly rows that are never needed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files import nodes
from rnnport.r.files.bare import floats
from rnnport.r.files.deparse import deparse
from rnnport.r.files.from_r import to_python
from rnnport.serving.fields import Saved, texts


@dataclass(frozen=True)
class SavedPart:
    """One R object. As in R, a field or attribute that is not there is NULL."""

    node: nodes.Node

    def __bool__(self) -> bool:
        return nodes.length(self.node) > 0

    def __getitem__(self, name: str) -> SavedPart:
        """A field that must be there, though it may be NULL."""
        if name not in self.names:
            raise KeyError(name)
        return self.items[self.names.index(name)]

    def get(self, name: str) -> SavedPart:
        return self[name] if name in self.names else SavedPart(nodes.NULL)

    def attribute(self, name: str) -> SavedPart:
        return SavedPart(self.node.attributes.get(name, nodes.NULL))

    @property
    def classes(self) -> list[str]:
        return nodes.words(self.node.attributes.get("class"))

    @property
    def names(self) -> list[str]:
        return nodes.words(self.node.attributes.get("names"))

    @property
    def items(self) -> list[SavedPart]:
        return [SavedPart(item) for item in self.node.items]

    @property
    def pairs(self) -> list[tuple[str, SavedPart]]:
        """A list's items with their names, which are "" if it has none."""
        return list(zip(self.names or [""] * len(self.node.items), self.items, strict=True))

    @property
    def value(self) -> object:
        """The whole of it, as ``read_rds`` would give it."""
        # Inside a list with a class, the reader does not warn of classes that it does not know.
        holder = nodes.listed([self.node], {"class": nodes.strings(["model"])})
        match to_python(holder, "the model"):
            case [value]:
                return value
        raise AssertionError("a list of one gives one value")

    @property
    def fields(self) -> Saved:
        """The whole of a list with names."""
        value = self.value
        if not isinstance(value, Mapping):
            raise TypeError("it is not a list with names")
        return value

    @property
    def table(self) -> pd.DataFrame:
        table = self.value
        if not isinstance(table, pd.DataFrame):
            raise TypeError("it is not a data frame")
        return table

    @property
    def code(self) -> str:
        return deparse(self.node)

    @property
    def texts(self) -> list[str]:
        """A vector, or a list of single values, as R's ``as.character`` writes it."""
        if self.node.type == "list":
            return [item.text for item in self.items]
        return texts(self.value)

    @property
    def text(self) -> str:
        (text,) = self.texts
        return text

    @property
    def numbers(self) -> Array:
        """A vector, a matrix or a list of single numbers."""
        if self.node.type == "list":
            return np.array([item.number for item in self.items])
        if not self:
            return np.empty(0)
        if self.node.type not in ("double", "integer", "logical"):
            raise TypeError(f"it has {self.node.type} in place of numbers")
        values = floats(self.node)
        if dim := self.attribute("dim"):
            return values.reshape(dim.numbers.astype(int), order="F")
        return values

    @property
    def number(self) -> float:
        return self.numbers.item()

    def flag(self, default: bool = False) -> bool:
        return self.number == 1 if self else default

    def dimnames(self, axis: int) -> list[str]:
        names = self.attribute("dimnames")
        return names.items[axis].texts if names else []

    def is_call_of(self, *functions: str) -> bool:
        return self.node.type == "language" and self.items[0].code.strip("`") in functions

    def calls(self, function: str) -> bool:
        """Whether this function's body names `function`."""
        unseen = list(self.node.items[2:]) if self.node.type == "closure" else []
        while unseen:
            node = unseen.pop()
            if node.type == "symbol" and node.words[0] == function:
                return True
            if node.type in nodes.CELLS:
                unseen += node.items
        return False

    @property
    def namespace(self) -> str | None:
        """The package in which this function was defined, if any."""
        if self.node.type != "closure":
            return None
        environment = self.node.items[0]
        if environment.type == "namespace":
            return str(environment.words[0])
        return "base" if environment.type == "namespace:base" else None

    @property
    def parameters(self) -> list[str]:
        """The names of this function's arguments."""
        return [name for name, _ in nodes.pairs(self.node.items[1])]
