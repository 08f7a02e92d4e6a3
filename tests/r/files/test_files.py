import gzip
import io
import json
import random
import struct
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport import r
from rnnport.r import files
from rnnport.r.compression import zstd
from rnnport.r.files import nodes
from rnnport.r.files.unparser import unparse
from rnnport.r.structure import structure

HEADER = b"X\n" + struct.pack(">3i", 2, 0x040000, 0x020300)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The uncompressed bytes of a small frame."""
    path = tmp_path_factory.mktemp("rds") / "x.rds"
    r.write_rds(r.data("BreastCancer", "mlbench").iloc[:40, [0, 1, -1]], path)
    return gzip.decompress(path.read_bytes())


def read(folder, data):
    (folder / "x.rds").write_bytes(data)
    return r.read_rds(folder / "x.rds")


def test_zstd(tmp_path, plain):
    assert read(tmp_path, zstd.compress(plain)).equals(read(tmp_path, plain))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_truncation_is_an_error(tmp_path, plain, pack):
    data = pack(plain)
    for size in range(0, len(data), 7):
        with pytest.raises(ValueError, match=r"x.rds is (truncated|corrupt|not an R)"):
            read(tmp_path, data[:size])


@pytest.mark.filterwarnings("ignore:x.rds")
@given(at=st.floats(0, 0.999), byte=st.integers(1, 255))
def test_corruption_is_never_an_obscure_error(tmp_path_factory, plain, at, byte):
    folder = tmp_path_factory.getbasetemp()
    for pack in (bytes, gzip.compress):
        data = bytearray(pack(plain))
        data[int(at * len(data))] ^= byte
        try:
            result, message = read(folder, data), "x.rds"
        except ValueError as error:
            result, message = None, str(error)
        assert "x.rds" in message
        # Only the compressed file has a checksum.
        assert pack is bytes or result is None or result.equals(read(folder, plain))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (struct.pack(">2i", 14, 2**31 - 1), "limit is 200,000,000"),
        (struct.pack(">4i", 14, -1, 2**20, 0), "limit is 200,000,000"),
        (struct.pack(">2i", 14, 10**8), "truncated"),
        (struct.pack(">2i", 16, 10**8), "truncated"),
        (struct.pack(">2i", 19, 10**8), "limit of 10,000,000"),
        (struct.pack(">4i", 16, 1, 9, 10**8), "truncated"),
        (struct.pack(">2i", 14, -5), "corrupt"),
        (struct.pack(">2i", 19, 1) * 100_000, "nested more than 25,000"),
    ],
    ids=range(8),
)
def test_declared_sizes_are_not_believed(tmp_path, body, message):
    r.read_rds  # noqa: B018 - the import is not part of the measurement
    tracemalloc.start()
    with pytest.raises(ValueError, match=message):
        read(tmp_path, gzip.compress(HEADER + body))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 10**7  # the deepest nesting takes 10 MB


CLASSES = """data.frame factor Date POSIXct POSIXlt difftime integer64 Period Duration zoo xts ts
    haven_labelled_spss vctrs_rcrd dgCMatrix dsCMatrix ltTMatrix dspMatrix ddiMatrix pMatrix"""
ATTRIBUTES = """names dim dimnames levels row.names tsp tzone units index labels na_values na_range
    oclass Dim Dimnames i j p x uplo diag perm year month day hour minute"""


def any_node(draw, depth):
    """An object that may be anything but what its class and attributes say."""
    n, kind = draw.choice([0, 1, 2, 2, 2, 3, 4]), draw.randrange(9 if depth else 5)
    names = draw.sample(ATTRIBUTES.split(), draw.choice([0, 0, 1, 2, 4]) if depth else 0)
    attributes = {name: any_node(draw, depth - 1) for name in names}
    if depth and draw.random() < 0.5:
        attributes["class"] = nodes.strings(draw.sample(CLASSES.split(), draw.choice([1, 1, 2])))
    if kind < 2:
        values = draw.choices([0, 1, 1, 2, 2, -1, nodes.NA_INTEGER], k=n)
        return nodes.vector(["integer", "logical"][kind], values, attributes)
    if kind == 2:
        return nodes.vector("double", draw.choices([0, 1, 2, 0.5, np.nan, np.inf], k=n), attributes)
    if kind == 3:
        return nodes.strings(draw.choices(["a", "U", "", None, b"\xff", "days"], k=n), attributes)
    if kind == 4:
        return draw.choice([nodes.NULL, nodes.GLOBAL, *map(nodes.symbol, ["+", "if", "[", ""])])
    if kind == 5:
        return nodes.Node("S4", attributes)
    items = [any_node(draw, depth - 1) for _ in range(n + 1)]
    if kind == 6:
        return nodes.Node("language", attributes, items=items, words=[""] * len(items))
    return nodes.listed(items[1:], attributes)


def opens_or_is_refused(data):
    try:
        value = files.unserialize(data)
    except ValueError as error:
        return "the data" in str(error) or "the object" in str(error)
    return bool(structure(value))


@pytest.mark.filterwarnings("ignore:the object")
def test_a_malformed_object_is_never_an_obscure_error():
    draw = random.Random(1)
    for _ in range(2000):
        unparse(any_node(draw, 2), (buffer := io.BytesIO()).write)
        assert opens_or_is_refused(buffer.getvalue())


@given(st.lists(st.none() | st.text(st.characters(min_codepoint=1, codec="utf-8")), min_size=40))
def test_any_text_comes_back(words):
    found = files.unserialize(files.serialize(pd.array(words, "string")))
    assert [None if pd.isna(word) else word for word in found] == words


def test_shared_byte_code_cannot_outgrow_the_limits(tmp_path, monkeypatch):
    def ints(*values):
        return struct.pack(f">{len(values)}i", *values)

    call = ints(244, 0, 6, 254, 0, 254, 0, 254)
    for k in range(1, 60):  # each call holds the one before it twice
        call = ints(244, k, 6, 254) + call + ints(2, 254, 243, k - 1, 0, 254)
    monkeypatch.setattr("rnnport.r.files.limits.MAX_ITEMS", 10_000)
    with pytest.raises(ValueError, match="more list items than the limit"):
        read(tmp_path, HEADER + ints(21, 60, 254, 1) + call)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "x.rds"
    r.write_rds("old", path)
    loop = []
    loop.append(loop)
    for bad, message in [
        ({"a": object()}, r"\$a is a object"),
        (["fine", "nul\0"], "NUL"),
        (2**60, "too large"),
        (loop, "holds itself"),
        (pd.DataFrame({"a": [1, 2]}, index=["x", "x"]), "row names"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            r.write_rds(bad, path)
    assert (list(r.read_rds(path)), list(tmp_path.iterdir())) == (["old"], [path])


def test_attributes_do_not_get_in_pandas_way(tmp_path):
    frame = pd.DataFrame({"x": [1.0]})
    frame.attrs = {"r_frame": {"class": ["tbl_df", "tbl", "data.frame"]}}
    r.write_rds(frame, tmp_path / "x.rds")
    loaded = r.read_rds(tmp_path / "x.rds")
    assert json.loads(json.dumps(pd.concat([loaded, loaded]).attrs)) == frame.attrs
