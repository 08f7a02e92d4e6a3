"""Saved tidymodels objects: parsnip fits, workflows and the results of last_fit."""

from dataclasses import replace

import numpy as np

from rnnport.r.files import nodes
from rnnport.r.formula.measures import measures_of
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.serving.blueprints import read_blueprint
from rnnport.serving.networks import read_nnet
from rnnport.serving.parsnip import ParsnipPredictor, Rescaling
from rnnport.serving.parts import SavedPart
from rnnport.serving.workflow import Workflow
from rnnport.steps.labels import LevelSet
from rnnport.steps.pipeline import StepPipeline

FOR_EACH_TRAINING_ROW = ("residuals", "weights", "na.action")


def read_last_fit(saved: SavedPart) -> Workflow:
    workflows = saved[".workflow"].items
    if len(workflows) != 1 or "workflow" not in workflows[0].classes:
        raise ValueError("its last_fit failed, and holds no workflow")
    return read_workflow(workflows[0])


def read_model_fit(saved: SavedPart) -> Workflow:
    results = _results(saved)
    # The network's own formula checks the kinds.
    guessed = results.fit.encoding.guessed if results.fit.encoding else []
    pipeline = StepPipeline(results.kinds, results.levels, [], results, [*results.kinds, *guessed])
    return Workflow(f"parsnip fit of {_model_name(saved)}", pipeline, results, [])


def read_workflow(saved: SavedPart) -> Workflow:
    if not saved["trained"].flag():
        raise ValueError("its workflow is not trained; save the result of fit()")
    fit = saved["fit"]["fit"]
    results = _results(fit)
    if saved.get("post").get("actions"):
        for adjustment in saved["post"]["fit"]["adjustments"].items:
            results = _adjusted(results, adjustment)
    blueprint = saved["pre"]["mold"]["blueprint"]
    prepared = read_blueprint(blueprint, list(results.kinds))
    kinds = prepared.conversion.kinds
    levels = {name: known.levels for name, known in prepared.levels.items() if name in kinds}
    steps = [prepared.conversion, *prepared.steps, *prepared.final_steps]
    not_dates = [name for name, kind in kinds.items() if kind != "date"]
    measures = measures_of(blueprint["ptypes"]["predictors"].table, not_dates)
    # The first step checks the kinds, by the rules of tidymodels.
    pipeline = StepPipeline(kinds, levels, steps, results, list(kinds), measures)
    return Workflow(f"tidymodels workflow of {_model_name(fit)}", pipeline, results, prepared.steps)


def _model_name(fit: SavedPart) -> str:
    return next(name for name in fit["spec"].classes if not name.startswith("butchered"))


def _network(fit: SavedPart) -> NnetFit:
    """The inner fit, less what it holds for each training row."""
    inner, name = fit["fit"], _model_name(fit)
    if name not in ("mlp", "multinom_reg") or "nnet" not in inner.classes:
        raise ValueError(
            f"{name} with the engine {fit['spec']['engine'].text!r} cannot be reproduced; "
            "mlp and multinom_reg with the engine 'nnet' can"
        )
    fields = {key: part.node for key, part in inner.pairs if key not in FOR_EACH_TRAINING_ROW}
    if names := inner.get("fitted.values").dimnames(1):  # they alone name the outputs
        dimnames = nodes.listed([nodes.NULL, nodes.strings(names)])
        shape = {"dim": nodes.vector("integer", [0, len(names)]), "dimnames": dimnames}
        fields["fitted.values"] = nodes.vector("double", [], shape)
    else:
        fields.pop("fitted.values", None)
    attributes = {"names": nodes.strings(fields), "class": inner.node.attributes["class"]}
    return read_nnet(SavedPart(nodes.listed(fields.values(), attributes)).fields)


def _results(fit: SavedPart) -> ParsnipPredictor:
    network = _network(fit)
    if fit["spec"]["mode"].text != "classification":
        return ParsnipPredictor(network, _outcomes(fit, network))
    if not network.lev:
        raise ValueError("a class had no training rows, and the model kept no names for the rest")
    levels = LevelSet(fit["lvl"].texts, fit.get("ordered").flag())
    return ParsnipPredictor(network, [], levels, _rescaling(fit))


def _outcomes(fit: SavedPart, network: NnetFit) -> list[str]:
    n_outputs = network.n[2]
    for names in (network.output_names or [], fit["preproc"].get("y_var").texts):
        if len(set(names)) == n_outputs:
            return names
    return [str(k + 1) for k in range(n_outputs)]


def _rescaling(fit: SavedPart) -> Rescaling:
    """The file has no version of parsnip, but it has the function that R would run."""
    if _model_name(fit) != "mlp":
        return "none"
    function = fit["spec"]["method"]["pred"]["prob"]["post"]
    return "softmax" if function.calls("exp") else "unknown"


def _adjusted(results: ParsnipPredictor, adjustment: SavedPart) -> ParsnipPredictor:
    """With one step of the workflow's post-processor."""
    kind, arguments = adjustment.classes[0], adjustment["arguments"]
    if kind == "probability_threshold" and results.rescaling != "unknown":
        return replace(results, threshold=arguments["threshold"].number)
    if kind == "numeric_range":
        limits = arguments["lower_limit"].number, arguments["upper_limit"].number
        lower, upper = np.clip(results.bounds, *limits)
        return replace(results, bounds=(lower, upper))
    raise ValueError(f"its post-processor's {kind} cannot be reproduced")
