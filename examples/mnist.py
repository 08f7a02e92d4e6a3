"""Digits with two ReLU layers of 32 and 16 units, by full-batch gradient descent.

python examples/mnist.py train.csv
python examples/mnist.py train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz
"""

import argparse
import gzip
import math
from pathlib import Path

import numpy as np
import pandas as pd

from rnnport import NetClassifier, plots


def read_idx(path):
    """An IDX file of bytes: 0, 0, 8, the number of dimensions, their sizes, and the values."""
    with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
        data = file.read()
    if len(data) < 8 or data[:3] != b"\0\0\x08":
        raise ValueError(f"{path} is not an IDX file of bytes")
    shape = np.frombuffer(data, ">i4", data[3], 4).tolist()
    values = np.frombuffer(data, np.uint8, offset=4 + 4 * data[3])
    if len(values) != math.prod(shape):
        raise ValueError(f"{path} holds {len(values)} values, not {shape}")
    return values.reshape(shape[0], -1)


def read_images(images, labels=None):
    """Pixels from 0 to 1, and labels."""
    if labels:
        X, y = read_idx(images), read_idx(labels)
        if y.shape != (len(X), 1):
            raise ValueError(f"{labels} does not hold one label for each of {len(X)} images")
        return X / np.float32(255), y[:, 0]
    if "ubyte" in Path(images).name:
        raise ValueError("name the IDX file of labels too")
    frame = pd.read_csv(images)
    if "label" not in frame:
        raise ValueError(f"{images} has no column 'label', as Kaggle's train.csv has")
    y = frame.pop("label").to_numpy()
    return frame.to_numpy(np.float32) / np.float32(255), y


def network(epochs=2500):
    return NetClassifier(
        (32, 16),
        "relu",
        solver="sgd",
        batch_size="full",
        learning_rate_init=0.1,
        momentum=0,
        alpha=1,
        max_iter=epochs,
        standardize=False,
        random_state=0,
    )


def split(n_rows, seed=0):
    """8,000 and 2,000 rows at random, or 80% and 20% of fewer."""
    rows = np.random.default_rng(seed).permutation(n_rows)[:10_000]
    return np.split(rows, [len(rows) * 4 // 5])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", help="Kaggle's CSV, or an IDX file of images")
    parser.add_argument("labels", nargs="?", help="the IDX file of labels")
    parser.add_argument("--epochs", type=int, default=2500)
    parser.add_argument("--plot", default="mnist-cost.png", help="where to draw the cost")
    args = parser.parse_args()
    try:
        plots.picture_format(args.plot)
        X, y = read_images(args.images, args.labels)
    except (OSError, ValueError, EOFError) as error:
        parser.exit(1, f"Error: {error}\n")
    train, test = split(len(y))
    model = network(args.epochs).set_params(verbose=True).fit(X[train], y[train])
    for name, rows in (("train", train), ("test", test)):
        print(f"{name} accuracy on {len(rows)} images: {model.score(X[rows], y[rows]):.2%}")
    plots.save_figure(plots.plot_history(model), args.plot)


if __name__ == "__main__":
    main()
