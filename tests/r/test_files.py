import gzip
import json
import struct
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport import r
from rnnport.r.compression import zstd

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
