"""A Model in an estimator's pickle: the parts of its file, and what partial_fit needs to go on.

They name no class of this package, so renaming one cannot break a pickle.
"""

from dataclasses import replace
from typing import Any

from rnnport.arrays import Array
from rnnport.estimators import storage
from rnnport.estimators.migrations import Json
from rnnport.estimators.model import Model
from rnnport.net.updates import State
from rnnport.r.factors import NA_LEVEL
from rnnport.r.formula.syntax import deparse
lazy from rnnport.estimators.solvers import Memory


def to_pickle(model: Model) -> Json:
    filler = model.features.filler
    return _parts(model, storage.header_of(model), filler.means if filler else None)


def from_pickle(pickled: Json | Model) -> Model:
    parts = _from_version_0_4(pickled) if isinstance(pickled, Model) else pickled
    model = storage.model_from(parts["header"], parts["members"].__getitem__)
    if parts["descent"] is None:
        return model
    descent = parts["descent"]
    state = State(model.network, model.theta.dtype)
    state.steps = descent["steps"]
    state.first[:] = descent["first"]
    state.second[:] = descent["second"]
    return replace(model, memory=Memory(state, descent["generator"]))


def _parts(model: Model, header: Json, means: Array | None) -> Json:
    descent = None
    if model.memory is not None:
        state, generator = model.memory
        descent = {
            "steps": state.steps,
            "first": state.first,
            "second": state.second,
            "generator": generator,
        }
    members = storage.array_members(model.theta, model.scaling, means)
    return {"header": header, "members": members, "descent": descent}


def _from_version_0_4(model: Model) -> Json:
    """That version pickled its objects as they stood. Their attributes are those of format 2.

    Such a pickle names these classes, which must stay importable where they are: Model, Run,
    Settings, Features, Tails, Classes, Numbers and Memory here; Network and State in `net`; Scaling
    and Predictor in `training`; Encoding, Variable, Name, Call, Sum and NA_LEVEL in `r`.
    """
    old = vars(model.features)
    features = {name: old[name] for name in ("n_columns", "names", "logicals", "unmet")} | {
        "encoding": old["encoding"] and _encoding_json(vars(old["encoding"])),
        "fills": old["means"] is not None,
        "gap_counts": list(old["gap_counts"].items()),
        "tails": old["tails"] and [part.tolist() for part in old["tails"]],
    }
    header = storage.common_header(model) | {"format": 2, "features": features}
    return _parts(model, header, old["means"])


def _encoding_json(old: dict[str, Any]) -> Json:
    names = ("terms", "intercept", "inputs", "units", "offsets", "like_r", "guessed")
    variables = [_variable_json(vars(variable)) for variable in old["variables"]]
    return {name: old[name] for name in names} | {"format": 2, "variables": variables}


def _variable_json(old: dict[str, Any]) -> Json:
    fields = {name: old[name] for name in ("label", "kind", "ordered", "contrasts", "names")}
    levels = old["levels"] and [None if level is NA_LEVEL else level for level in old["levels"]]
    return fields | {"code": deparse(old["node"], exact=True), "levels": levels}
