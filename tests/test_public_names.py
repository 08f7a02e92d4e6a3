"""help() is enough to make a call, and the reference lists every public name."""

import ast
import inspect
import re
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = ["rnnport", "rnnport.r", "rnnport.caret", "rnnport.crosscheck", "rnnport.plots"]
LISTED = re.findall(r"^ +~(rnnport\S+)$", (ROOT / "docs/reference.rst").read_text("utf-8"), re.M)
EXPORTED = [
    f"{module}.{name}"
    for module in MODULES
    for name in import_module(module).__all__
    if not inspect.ismodule(getattr(import_module(module), name))
]


def described(item):
    """The names that the docstring lists under Parameters or Attributes."""
    entries = re.findall(r"^(\*{0,2}\w+(?:, \*{0,2}\w+)*)(?: :.*)?$", inspect.getdoc(item), re.M)
    return {name.lstrip("*") for entry in entries for name in entry.split(", ")}


def assert_enough_to_call(function, name):
    assert inspect.getdoc(function), f"{name} has no docstring"
    signature = inspect.signature(function)
    missing = set(signature.parameters) - {"self", "cls"} - described(function)
    assert not missing, f"{name} does not describe {sorted(missing)}"


def test_the_reference_lists_every_public_name():
    assert not set(EXPORTED) - set(LISTED)


@pytest.mark.parametrize("name", LISTED)
def test_the_docstring_is_complete(name):
    module, _, last = name.rpartition(".")
    item = getattr(import_module(module), last)
    text = inspect.getdoc(item)
    assert ">>>" in text, "it has no example"
    if inspect.isfunction(item) or inspect.ismethod(item):
        assert_enough_to_call(item, name)
        assert "Returns\n" in text or inspect.signature(item).return_annotation is None
        return
    if "Parameters\n" in text:  # the other classes are results, which users do not make
        assert_enough_to_call(item, name)
    for method_name, method in inspect.getmembers(item, inspect.isfunction):
        if method.__module__.startswith("rnnport") and not method_name.startswith("_"):
            assert_enough_to_call(method, f"{name}.{method_name}")


def test_a_subpackage_never_takes_a_functions_place():
    code = f"""import importlib, inspect, pkgutil, rnnport
for found in pkgutil.walk_packages(rnnport.__path__, "rnnport."):
    if not found.name.endswith("__main__") and "crosscheck." not in found.name:
        importlib.import_module(found.name)
for name in {EXPORTED!r}:
    module, _, last = name.rpartition(".")
    assert callable(getattr(importlib.import_module(module), last)), name"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in ROOT.glob("rnnport/**/*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
