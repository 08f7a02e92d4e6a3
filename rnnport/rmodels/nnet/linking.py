"""Compiles a loop to an object file that needs nothing of Numba's. `standalone` loads it."""

# Numba's stubs have gaps.
# mypy: disable-error-code="call-overload"

import ctypes
from collections.abc import Callable
from inspect import signature

import numpy as np
from llvmlite import binding
from numba import carray, cfunc, njit, types

# For each array: its type of number, and how many axes it has.
Kinds = tuple[tuple[str, int], ...]

ARGUMENTS = types.CPointer(types.voidptr), types.CPointer(types.int64), types.float64
TRAP = 'define void @"{}"() {{ call void @llvm.trap() unreachable }}'


def _reader(kinds: Kinds) -> Callable:
    """A compiled function that makes a tuple of arrays from their addresses and joined shapes."""
    if not kinds:
        return njit(inline="always")(lambda addresses, shapes: ())
    earlier, k, at = _reader(kinds[:-1]), len(kinds) - 1, sum(n for _, n in kinds[:-1])
    number, axes = np.dtype(kinds[k][0]).type, kinds[k][1]

    def read(addresses: list[int], shapes: list[int]) -> tuple:
        shape = shapes[at], shapes[at + (axes > 1)], shapes[at + 2 * (axes > 2)]
        return (*earlier(addresses, shapes), carray(addresses[k], shape[:axes], number))

    return njit(inline="always")(read)


def object_file(loop: Callable, kinds: Kinds, entry: str, machine: binding.TargetMachine) -> bytes:
    """It holds the C function `double entry(void **addresses, int64 *shapes, double number)`."""
    read, n = _reader(kinds), len(signature(loop).parameters)

    def call(addresses: list[int], shapes: list[int], number: float) -> float:
        result = loop(*(*read(addresses, shapes), number)[:n])
        return 0.0 if result is None else result

    compiled = cfunc(types.float64(*ARGUMENTS))(call)
    module = binding.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = entry
    # Numba's own functions serve only to make arrays, to free them, and to raise errors.
    process = ctypes.CDLL(None)
    wanted = [f.name for f in module.functions if f.is_declaration and "llvm." not in f.name]
    absent = [name for name in wanted if not hasattr(process, name)]
    if any("alloc" in name for name in absent):
        raise TypeError(f"{loop.__name__} makes an array; it must be given room to work in")
    traps = ["declare void @llvm.trap()", *map(TRAP.format, absent)]
    module.link_in(binding.parse_assembly("\n".join(traps)))
    return machine.emit_object(module)
