"""A cache that is damaged or cannot be written costs a compile, and nothing more."""

import errno
import importlib.util
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

SOURCE = """
from rnnport.engine.caching import cached

@cached
def count(calls):
    calls[0] += {step}
    if calls[0] < 0:
        raise ValueError("negative")
    return calls[0]
"""
DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "garbage": lambda data: np.random.default_rng(0).bytes(len(data)),
    "zeros": lambda data: bytes(len(data)),
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def load(tmp_path, cache, monkeypatch):
    """Import the function afresh, as a new process would."""
    path = tmp_path / "counting.py"
    path.write_text(SOURCE.format(step=1))

    def load():
        spec = importlib.util.spec_from_file_location("counting", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "counting", module)
        spec.loader.exec_module(module)
        return module.count

    return load


def fill_the_disk(monkeypatch, suffixes=(".nbi", ".nbc")):
    replace = os.replace

    def failing(source, target):
        if str(target).endswith(suffixes):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_heals(load, cache, pattern, damage):
    load()(np.zeros(1))
    (path,) = cache.rglob(pattern)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert load()(np.zeros(1)) == 1
    healed = load()
    assert healed(np.zeros(1)) == 1
    assert healed.stats.cache_hits


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_on_a_full_disk(load, cache, pattern, monkeypatch):
    load()(np.zeros(1))
    next(cache.rglob(pattern)).write_bytes(b"")
    fill_the_disk(monkeypatch)
    count = load()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, np.zeros((4, 1)))) == [1] * 4
    assert len(count.signatures) == 1


def test_a_full_disk(load, monkeypatch):
    fill_the_disk(monkeypatch)
    assert load()(np.zeros(1)) == 1


def test_a_failed_write_does_not_bring_back_an_older_version(load, tmp_path, monkeypatch):
    load()(np.zeros(1))
    (tmp_path / "counting.py").write_text(SOURCE.format(step=10))
    fill_the_disk(monkeypatch, ".nbc")
    assert [load()(np.zeros(1)) for _ in range(2)] == [10, 10]


def test_a_file_in_the_folders_place(load, cache):
    count = load()
    shutil.rmtree(cache)
    cache.touch()
    assert count(np.zeros(1)) == 1


def test_no_folder_can_be_made(load, cache, tmp_path, monkeypatch):
    cache.touch()
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("HOME", str(cache))
    assert load()(np.zeros(1)) == 1


def test_the_functions_own_errors_are_raised(load):
    count, calls = load(), np.array([-5.0])
    with pytest.raises(ValueError, match="negative"):
        count(calls)
    assert calls[0] == -4  # it ran once
    with pytest.raises(numba.TypingError):
        count(None)
