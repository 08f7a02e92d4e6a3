"""The model file: an uncompressed zip of model.json and raw arrays. docs/models.md describes it."""

import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.atomic import atomic_write
from rnnport.estimators.features import Features
from rnnport.estimators.model import Model, Run
from rnnport.estimators.settings import Settings
from rnnport.estimators.tails import Tails
from rnnport.estimators.targets import Classes, Numbers, Target
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.layout import Network
from rnnport.net.losses import CLASS_OUTPUTS
from rnnport.r.formula import Encoding
from rnnport.training.rows import Scaling

type PathLike = str | os.PathLike[str]
type Json = dict[str, Any]  # as it comes from the file, before it is checked

FORMAT = 2
KIND = "rnnport model"
MAX_INFLATED = 2**26
STREAMED_HISTORY = 100  # entries saved after partial_fit, which may be called without end
_DTYPES = {"float32": "<f4", "float64": "<f8"}


class NewerFormat(ValueError):
    pass


def write(model: Model, path: PathLike) -> None:
    features, run = model.features, model.run
    if run.streamed:
        run = replace(run, history={k: v[-STREAMED_HISTORY:] for k, v in run.history.items()})
    header = {
        "kind": KIND,
        "format": FORMAT,
        "settings": {name: _to_json(value) for name, value in vars(model.settings).items()},
        "network": asdict(model.network),
        "dtype": model.theta.dtype.name,
        "standardized": model.scaling is not None,
        "features": {
            "n_columns": features.n_columns,
            "names": features.names,
            "encoding": features.encoding and json.loads(features.encoding.to_json()),
            "logicals": features.logicals,
            "fills": features.fills,
            "gap_counts": list(features.gap_counts.items()),
            "tails": features.tails and [part.tolist() for part in features.tails],
            "unmet": features.unmet,
        },
        "target": _target_json(model.target),
        "run": vars(run) | {"search": list(run.search.items())},
        "reading": dict(model.reading),
    }
    try:
        members = {"model.json": json.dumps(header, default=np.generic.item).encode()}
    except TypeError:
        raise TypeError("only classes that are text, numbers or logicals can be saved") from None
    arrays = {"theta": model.theta, **(model.scaling._asdict() if model.scaling else {})}
    members |= {
        name: a.astype(_DTYPES[model.theta.dtype.name]).tobytes() for name, a in arrays.items()
    }
    if features.means is not None:
        members["fill"] = features.means.astype(_DTYPES["float64"]).tobytes()
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # undated: equal models, equal bytes


def _target_json(target: Target) -> Json:
    if isinstance(target, Numbers):
        return vars(target) | {"mean": target.mean.tolist(), "scale": target.scale.tolist()}
    labels = target.labels
    plain = labels.astype(str) if labels.dtype.kind in "mMS" else labels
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
                return _model(_header(archive), archive)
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


def _header(archive: zipfile.ZipFile) -> Json:
    header = json.loads(_member(archive, "model.json"))
    if header["kind"] != KIND or header["format"] < 1:
        raise ValueError("its header is another program's")
    if header["format"] > FORMAT:
        raise NewerFormat(
            f"has model format {header['format']}, from a newer rnnport; this one reads up to "
            f"{FORMAT}, so upgrade it"
        )
    return _from_format_1(header) if header["format"] == 1 else header


def _from_format_1(old: Json) -> Json:
    """Its models were all classifiers, and learned nothing to fill a gap with."""
    m, alpha = sum(old["parts"].values()), old["parameters"]["alpha"]
    return {
        "settings": old["parameters"],
        "network": {name: old[name] for name in ("sizes", "activations", "output")},
        "dtype": old["dtype"],
        "standardized": old["standardized"],
        "features": {
            "n_columns": old["n_features"],
            "names": old["feature_names"],
            "encoding": old["encoding"],
            "logicals": [],
            "fills": False,
            "gap_counts": [],
            "tails": None,
            "unmet": {},
        },
        "target": {"labels": old["classes"], "dtype": old["class_dtype"]},
        "run": {
            "solver": old["solver"],
            "alpha": (min(2, m / 50) if alpha == "auto" else alpha) if m else None,
            "n_rows": m,
            "search": [],
            "history": old["history"],
            "n_iter": len(old["history"].get("cost", ())) - (old["solver"] == "nlminb"),
            "best_iteration": old["best_iteration"],
        },
        "reading": {},
    }


def _model(header: Json, archive: zipfile.ZipFile) -> Model:
    def array(name: str, size: int, dtype: str = header["dtype"]) -> Array:
        values = np.frombuffer(_member(archive, name), _DTYPES[dtype])
        if len(values) != size or not np.isfinite(values).all():
            raise ValueError(f"{name} does not hold {size} finite numbers")
        return values.astype(dtype)

    network = Network(**{name: _from_json(value) for name, value in header["network"].items()})
    n_inputs, stored, target = network.sizes[0], header["features"], _target(header["target"])
    features = Features(
        stored["n_columns"],
        stored["names"],
        stored["encoding"] and Encoding.from_json(json.dumps(stored["encoding"])),
        stored["logicals"],
        array("fill", n_inputs - len(stored["gap_counts"]), "float64") if stored["fills"] else None,
        dict(stored["gap_counts"]),
        stored["tails"] and Tails(*map(np.array, stored["tails"])),
        dict(stored["unmet"]),
    )
    if not (
        len(network.activations) == len(network.sizes) - 2
        and set(network.activations) <= ACTIVATIONS.keys()
        and network.output in (CLASS_OUTPUTS if isinstance(target, Classes) else ("linear",))
        and (features.width, len(target.names)) == (n_inputs, network.sizes[-1])
    ):
        raise ValueError("its columns, layers and target do not fit together")
    scaling = None
    if header["standardized"]:
        scaling = Scaling(array("mean", n_inputs), array("scale", n_inputs))
    settings = Settings(**{name: _from_json(value) for name, value in header["settings"].items()})
    run = Run(**header["run"] | {"search": dict(header["run"]["search"])})
    theta = array("theta", network.n_weights)
    return Model(settings, features, target, network, theta, scaling, run, header["reading"])


def _target(stored: Json) -> Target:
    if "labels" in stored:
        return Classes(np.array(stored["labels"], stored["dtype"]))
    shape = (2, len(stored["names"]))
    mean, scale = np.array([stored["mean"], stored["scale"]], float).reshape(shape)
    return Numbers(stored["names"], mean, scale, stored["flat"])
