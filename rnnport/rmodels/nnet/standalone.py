"""Runs Numba's machine code without starting Numba, which takes longer than hundreds of small fits.

A loop takes arrays, and perhaps one float after them. It returns a float or nothing, makes no array
and raises no error. It is compiled once, kept as an object file, and from then on only loaded.
"""

import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from ctypes import CFUNCTYPE, c_double, c_int64, c_void_p
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING

from llvmlite import binding
from platformdirs import user_cache_dir

from rnnport.arrays import Array
from rnnport.atomic import atomic_write

if TYPE_CHECKING:
    from rnnport.rmodels.nnet.linking import Kinds

ENTRY = "rnnport_loop"
PROTOTYPE = CFUNCTYPE(c_double, c_void_p, c_void_p, c_double)


def bind(module: str, name: str, *arrays: Array) -> Callable[[float], float]:
    """The named loop on these very arrays, as a function of its float."""
    if not all(array.flags.carray and 1 <= array.ndim <= 3 for array in arrays):
        raise TypeError("a loop takes writable arrays of one to three axes, stored by row")
    if _folder() is None:
        loop, n = _in_numba(module, name)
        return lambda number: loop(*(*arrays, number)[:n])
    function = _loaded(module, name, tuple((array.dtype.str, array.ndim) for array in arrays))
    sizes = [size for array in arrays for size in array.shape]
    addresses = (c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    bound = partial(function, addresses, (c_int64 * len(sizes))(*sizes))
    vars(bound)["arrays"] = arrays  # an address alone would not keep one alive
    return bound


@cache
def _folder() -> Path | None:
    """Where object files are kept, or None if the loops are left to Numba."""
    # Loading them is proved on Linux alone.
    if sys.platform != "linux" or os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return None
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("rnnport"), "loops")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.path.isdir(folder) else None


@cache
def _in_numba(module: str, name: str) -> tuple[Callable[..., float], int]:
    from rnnport.engine.caching import cached

    loop = getattr(import_module(module), name)
    return cached(loop), len(signature(loop).parameters)


@cache
def _loaded(module: str, name: str, kinds: "Kinds") -> Callable[..., float]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    machine = binding.Target.from_default_triple().create_target_machine(*processor, 3, jit=True)
    # The loop's folder holds its constants, and this one holds the rest.
    spec = find_spec(module)
    assert spec and spec.origin  # noqa: PT018
    folders = {Path(spec.origin).parent, Path(__file__).parent}
    sources = sorted(file for folder in folders for file in folder.glob("*.py"))
    facts = repr((kinds, processor, machine.triple, binding.llvm_version_info)).encode()
    key = hashlib.sha256(b"".join([facts, *map(Path.read_bytes, sources)])).hexdigest()[:32]
    path = Path(f"{_folder()}/{module}.{name}.{key}.o.gz")
    try:
        code = gzip.decompress(path.read_bytes())  # its checksum keeps a damaged file from running
    except (OSError, EOFError, zlib.error):
        code = b""
    if not code:
        from rnnport.rmodels.nnet.linking import object_file

        code = object_file(getattr(import_module(module), name), kinds, ENTRY, machine)
        with suppress(OSError), atomic_write(path) as file:
            file.write(gzip.compress(code))
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    function = PROTOTYPE(engine.get_function_address(ENTRY))
    vars(function)["engine"] = engine  # which owns the code's memory
    return function
