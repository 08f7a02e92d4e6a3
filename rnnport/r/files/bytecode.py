"""R's byte code. It holds the code that it was compiled from, and only that is kept."""

from collections.abc import Callable
from typing import NamedTuple

from rnnport.r.files.limits import SizeTally
from rnnport.r.files.nodes import CELLS, CODES, NULL, Attributes, Node, Word, pairs, symbol_name

# Byte code writes its calls in records of its own, so that it can share them.
_SHARED_CALL = 243
_FIRST_OF_SHARED = 244
_WITH_ATTRIBUTES = {239: "pairlist", 240: "language"}
_CELL_TYPES = {2: "pairlist", 6: "language"} | _WITH_ATTRIBUTES
_CONTAINERS = (*CELLS, "list", "expression", "closure", "promise")


class _Head(NamedTuple):
    """Where a call starts: the whole one, or a tail of it that is shared."""

    key: int | None
    position: int
    type: str
    attributes: Attributes


class BytecodeReader:
    """Reads one object's byte code, through the parser's `integer` and `item`."""

    def __init__(
        self, integer: Callable[[], int], item: Callable[[], Node], tally: SizeTally
    ) -> None:
        self.integer = integer
        self.item = item
        self.tally = tally
        self.shared: dict[int, Node] = {}

    def source_code(self) -> Node:
        self.integer()  # how many calls are shared
        code = self._compiled()
        # Shared calls could make a tree far larger than the file, so it is counted in full.
        unseen = [code]
        while unseen:
            node = unseen.pop()
            self.tally.add_items(1)
            if node.type in _CONTAINERS:
                unseen += node.items
            if node.type != "environment":
                unseen += node.attributes.values()
        return code

    def _compiled(self) -> Node:
        """Instructions, and then constants, of which the first is the source code."""
        self.item()
        constants = []
        for _ in range(self.tally.add_items(self.tally.add_values(self.integer()))):
            code = self.integer()
            is_compiled = code == CODES["bytecode"]
            constants.append(self._compiled() if is_compiled else self._constant(code))
        return constants[0] if constants else NULL

    def _constant(self, code: int) -> Node:
        names: list[Word] = []
        items: list[Node] = []
        heads = []
        while code in _CELL_TYPES or code == _FIRST_OF_SHARED:
            self.tally.add_items(1)
            key = None
            if code == _FIRST_OF_SHARED:
                key = self.integer()
                code = self.integer()
            attributes = dict(pairs(self.item())) if code in _WITH_ATTRIBUTES else {}
            if key is not None or not items:
                heads.append(_Head(key, len(items), _CELL_TYPES.get(code, "language"), attributes))
            names.append(symbol_name(self.item()))
            items.append(self._constant(self.integer()))
            code = self.integer()

        node = self.shared.get(self.integer()) if code == _SHARED_CALL else self.item()
        if node is None:
            raise ValueError("its byte code refers to a call that it does not hold")
        if not items:
            return node
        for name, item in pairs(node):  # a tail that was read before
            names.append(name)
            items.append(item)
        for key, position, kind, attributes in reversed(heads):
            self.tally.add_items(len(items) - position)
            node = Node(kind, attributes, items=items[position:], words=names[position:])
            if key is not None:
                self.shared[key] = node
        return node
