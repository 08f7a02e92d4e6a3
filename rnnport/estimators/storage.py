"""The model file: an uncompressed zip of model.json and raw arrays. docs/models.md describes it."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.atomic import atomic_write
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS
from rnnport.net.rows import Scaling

FORMAT = 1
KIND = "rnnport model"
MAX_INFLATED = 2**26
_DTYPES = {"float32": "<f4", "float64": "<f8"}


class NewerFormat(ValueError):
    pass


def write(model: Any, path: str | os.PathLike[str]) -> None:
    network, scaling = model.network_, model.scaling_
    names = getattr(model, "feature_names_in_", None)
    classes = model.classes_
    header = {
        "kind": KIND,
        "format": FORMAT,
        "parameters": {name: _to_json(value) for name, value in model.get_params().items()},
        "sizes": network.sizes,
        "activations": network.activations,
        "output": network.output,
        "dtype": model.theta_.dtype.name,
        "standardized": scaling is not None,
        "classes": (classes.astype(str) if classes.dtype.kind in "mMS" else classes).tolist(),
        "class_dtype": classes.dtype.str,
        "n_features": model.n_features_in_,
        "feature_names": None if names is None else names.tolist(),
        "encoding": model.encoding_ and json.loads(model.encoding_.to_json()),
        "solver": model.solver_,
        "parts": model._parts,
        "best_iteration": model.best_iteration_,
        "history": model.history_,
    }
    arrays = {"theta": model.theta_, **(scaling._asdict() if scaling else {})}
    try:
        members = {"model.json": json.dumps(header, default=np.generic.item).encode()}
    except TypeError:
        raise TypeError("only classes that are text, numbers or logicals can be saved") from None
    members |= {name: a.astype(_DTYPES[header["dtype"]]).tobytes() for name, a in arrays.items()}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # undated: equal models, equal bytes


def _to_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {"items": list(value.items())}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    return np.asarray(value).tolist() if np.ndim(value) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value["items"])
    return tuple(value) if isinstance(value, list) else value


def read(cls: Any, path: str | os.PathLike[str]) -> Any:
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _model(cls, archive)
        except NewerFormat as error:
            raise ValueError(f"{path} {error}") from None
        except Exception as error:  # zipfile and json each fail in many ways on damaged bytes
            raise ValueError(f"{path} is damaged or is not an rnnport model: {error}") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reading checks the CRC."""
    info = archive.getinfo(name)
    if info.file_size > max(info.compress_size, MAX_INFLATED):
        raise ValueError(f"{name} is compressed and would unpack past {MAX_INFLATED:,} bytes")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _model(cls: Any, archive: zipfile.ZipFile) -> Any:
    header = json.loads(_member(archive, "model.json"))
    if header["kind"] != KIND or header["format"] < 1:
        raise ValueError("its header is another program's")
    if header["format"] > FORMAT:
        raise NewerFormat(
            f"has model format {header['format']}, from a newer rnnport; this one reads up to "
            f"{FORMAT}, so upgrade it"
        )

    def array(name: str, size: int) -> Array:
        values = np.frombuffer(_member(archive, name), _DTYPES[header["dtype"]])
        if len(values) != size or not np.isfinite(values).all():
            raise ValueError(f"{name} does not hold {size} finite numbers")
        return values.astype(header["dtype"])

    network = Network(tuple(header["sizes"]), tuple(header["activations"]), header["output"])
    n_inputs = network.sizes[0]
    if not (
        len(network.activations) == len(network.sizes) - 2
        and set(network.activations) <= ACTIVATIONS.keys()
        and network.output in OUTPUTS
        and len(header["classes"]) == network.sizes[-1]
    ):
        raise ValueError("its layers and classes do not fit together")
    scaling = None
    if header["standardized"]:
        scaling = Scaling(array("mean", n_inputs), array("scale", n_inputs))
    model = cls(**{name: _from_json(value) for name, value in header["parameters"].items()})
    classes = np.array(header["classes"], header["class_dtype"])
    model._adopt(network, array("theta", network.n_weights), classes, scaling)
    model.n_features_in_ = header["n_features"]
    if header["feature_names"] is not None:
        model.feature_names_in_ = np.array(header["feature_names"], object)
    if header["encoding"] is not None:
        from rnnport.r.formula import Encoding

        model.encoding_ = Encoding.from_json(json.dumps(header["encoding"]))
        if len(model.encoding_.columns) - model.encoding_.intercept != n_inputs:
            raise ValueError("its encoding does not fit its layers")
    model.solver_, model.history_ = header["solver"], header["history"]
    model._parts, model.best_iteration_ = header["parts"], header["best_iteration"]
    return model
