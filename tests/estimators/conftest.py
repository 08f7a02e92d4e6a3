import numpy as np
import pytest

from rnnport import r


@pytest.fixture
def iris():
    frame = r.data("iris")
    return frame.iloc[:, :4].to_numpy(copy=True), frame["Species"].to_numpy(str)


@pytest.fixture
def mixed():
    """A frame with numbers, text, an ordered factor and logicals."""
    frame = r.data("iris")
    y = frame.pop("Species")
    frame["text"] = np.resize(["b", "A", "a"], 150)
    frame["size"] = r.factor(frame["Petal.Length"].round(), ordered=True)
    frame["wide"] = frame["Sepal.Width"] > 3
    return frame, y


@pytest.fixture
def holed(mixed):
    """The same, with gaps in a column of each kind."""
    frame, y = mixed
    frame["wide"] = frame["wide"].astype("boolean")
    for k, name in enumerate(["Sepal.Width", "text", "size", "wide"]):
        frame[name] = frame[name].mask(np.arange(150) % 10 == k)
    return frame, y
