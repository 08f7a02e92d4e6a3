"""The model file: an uncompressed zip of model.json and raw arrays. docs/models.md describes it."""

import json
import os
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.atomic import atomic_write
from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.features import Features
from rnnport.estimators.gaps import GapFiller
from rnnport.estimators.migrations import Json, upgraded
from rnnport.estimators.model import Model, Run
from rnnport.estimators.settings import Settings
from rnnport.estimators.tails import Tails
from rnnport.estimators.targets import Classes, NumericTarget, Target
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.layout import Network
from rnnport.net.losses import CLASS_OUTPUTS
from rnnport.r.formula import Encoding
from rnnport.training.rows import Scaling

type PathLike = str | os.PathLike[str]
type MemberReader = Callable[[str], bytes]

FORMAT = 3
KIND = "rnnport model"
MAX_INFLATED = 2**26
STREAMED_HISTORY = 100  # entries saved after partial_fit, which may be called without end
_DTYPES = {"float32": "<f4", "float64": "<f8"}


class NewerFormat(ValueError):
    pass


def write(model: Model, path: PathLike) -> None:
    if model.run.streamed:
        recent = {name: values[-STREAMED_HISTORY:] for name, values in model.run.history.items()}
        model = replace(model, run=replace(model.run, history=recent))
    try:
        text = json.dumps(header_of(model), default=np.generic.item)
    except TypeError:
        raise TypeError("only classes that are text, numbers or logicals can be saved") from None
    filler = model.features.filler
    arrays = array_members(model.theta, model.scaling, filler.means if filler else None)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in {"model.json": text.encode(), **arrays}.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # undated: equal models, equal bytes


def header_of(model: Model) -> Json:
    return common_header(model) | {"format": FORMAT, "features": _features_json(model.features)}


def common_header(model: Model) -> Json:
    """The entries that have not changed since format 2."""
    return {
        "kind": KIND,
        "settings": {name: _to_json(value) for name, value in vars(model.settings).items()},
        "network": asdict(model.network),
        "dtype": model.theta.dtype.name,
        "standardized": model.scaling is not None,
        "target": _target_json(model.target),
        "run": vars(model.run) | {"search": list(model.run.search.items())},
        "reading": dict(model.reading),
    }


def array_members(theta: Array, scaling: Scaling | None, means: Array | None) -> dict[str, bytes]:
    arrays = {"theta": theta}
    if scaling is not None:
        arrays |= {"mean": scaling.mean, "scale": scaling.scale}
    dtype = _DTYPES[theta.dtype.name]
    members = {name: array.astype(dtype).tobytes() for name, array in arrays.items()}
    if means is not None:
        members["fill"] = means.astype(_DTYPES["float64"]).tobytes()
    return members


def _features_json(features: Features) -> Json:
    encoder = features.encoder
    return {
        "n_columns": encoder.n_columns,
        "names": encoder.names,
        "encoding": encoder.encoding and json.loads(encoder.encoding.to_json()),
        "logicals": encoder.logicals,
        "unmet": dict(encoder.unmet),
        "left_out": dict(encoder.left_out),
        "fills": features.filler is not None,
        "fills_empty_rows": features.filler is not None and features.filler.fills_empty_rows,
        "gap_counts": list(features.gap_counts.items()),
        "tails": features.tails and [part.tolist() for part in features.tails],
    }


def _target_json(target: Target) -> Json:
    if isinstance(target, NumericTarget):
        return vars(target) | {"mean": target.mean.tolist(), "scale": target.scale.tolist()}
    labels = target.labels
    plain = labels.astype(str) if labels.dtype.kind in "MS" else labels
    if labels.dtype.kind == "m":  # NumPy does not read back the text of a duration
        plain = labels.astype(np.int64)
    return {"labels": plain.tolist(), "dtype": labels.dtype.str}


def _to_json(value: object) -> object:
    if isinstance(value, Mapping):
        return {"items": list(value.items())}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    return np.asarray(value).tolist()


def _from_json(value: object) -> Any:
    if isinstance(value, dict):
        return dict(value["items"])
    return tuple(value) if isinstance(value, list) else value


def read(path: PathLike) -> Model:
    with open(os.path.expanduser(path), "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                member = partial(_member, archive)
                return model_from(json.loads(member("model.json")), member)
        except NewerFormat as error:
            raise ValueError(f"{path}: {error}") from None
        except Exception as error:  # zipfile and json each fail in many ways on damaged bytes
            raise ValueError(f"{path} is damaged or is not an rnnport model: {error}") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reading checks the CRC."""
    info = archive.getinfo(name)
    if info.file_size > max(info.compress_size, MAX_INFLATED):
        raise ValueError(f"{name} is compressed and would unpack past {MAX_INFLATED:,} bytes")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def model_from(header: Json, member: MemberReader) -> Model:
    """The model that a header of any format describes."""
    if header["kind"] != KIND or header["format"] < 1:
        raise ValueError("its header is another program's")
    if header["format"] > FORMAT:
        raise NewerFormat(
            f"the model has format {header['format']}, from a newer rnnport; this one reads up to "
            f"{FORMAT}, so upgrade it"
        )
    header = upgraded(header)
    network = Network(**{name: _from_json(value) for name, value in header["network"].items()})
    features = _features(header["features"], member)
    target = _target(header["target"])
    if not _fit_together(features, network, target):
        raise ValueError("its columns, layers and target do not fit together")
    dtype = header["dtype"]
    scaling = None
    if header["standardized"]:
        mean = _array(member, "mean", features.width, dtype)
        scaling = Scaling(mean, _array(member, "scale", features.width, dtype))
    settings = Settings(**{name: _from_json(value) for name, value in header["settings"].items()})
    run = Run(**header["run"] | {"search": dict(header["run"]["search"])})
    theta = _array(member, "theta", network.n_weights, dtype)
    return Model(settings, features, target, network, theta, scaling, run, header["reading"])


def _array(member: MemberReader, name: str, size: int, dtype: str) -> Array:
    values = np.frombuffer(member(name), _DTYPES[dtype])
    if len(values) != size or not np.isfinite(values).all():
        raise ValueError(f"{name} does not hold {size} finite numbers")
    return values.astype(dtype)


def _features(stored: Json, member: MemberReader) -> Features:
    encoder = ColumnEncoder(
        stored["n_columns"],
        stored["names"],
        stored["encoding"] and Encoding.from_json(json.dumps(stored["encoding"])),
        stored["logicals"],
        dict(stored["unmet"]),
        dict(stored["left_out"]),
    )
    filler = None
    if stored["fills"]:
        means = _array(member, "fill", encoder.width, "float64")
        filler = GapFiller(means, dict(stored["gap_counts"]), stored["fills_empty_rows"])
    return Features(encoder, filler, stored["tails"] and Tails(*map(np.array, stored["tails"])))


def _target(stored: Json) -> Target:
    if "labels" in stored:
        return Classes(np.array(stored["labels"], stored["dtype"]))
    shape = (2, len(stored["names"]))
    mean, scale = np.array([stored["mean"], stored["scale"]], float).reshape(shape)
    return NumericTarget(stored["names"], mean, scale, stored["flat"])


def _fit_together(features: Features, network: Network, target: Target) -> bool:
    outputs = CLASS_OUTPUTS if isinstance(target, Classes) else ("linear",)
    return (
        len(network.activations) == len(network.sizes) - 2
        and set(network.activations) <= ACTIVATIONS.keys()
        and network.output in outputs
        and features.width == network.sizes[0]
        and len(target.names) == network.sizes[-1]
    )
