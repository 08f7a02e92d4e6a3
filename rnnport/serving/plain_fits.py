"""Plain fits that were read from a file. They print what they need, and then as they do in R."""

import dataclasses

from rnnport.r.formula.expressions import CellFunction
from rnnport.r.formula.syntax import deparse
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.steps.model_matrix import ModelMatrix
from rnnport.steps.pipeline import describe


class SavedNnet(NnetFit):
    def __repr__(self) -> str:
        return _description("nnet", self, super().__repr__())


class SavedMultinom(MultinomFit):
    def __repr__(self) -> str:
        return _description("multinom", self, super().__repr__())


class SavedNeuralnet(NeuralnetFit):
    def __repr__(self) -> str:
        activation = self.act_fct
        if isinstance(activation, CellFunction):
            activation = f"function({activation.argument}) {deparse(activation.body)}"
        return _description("neuralnet", self, f"{super().__repr__()}\nActivation: {activation}")


SAVED_CLASS = {NnetFit: SavedNnet, MultinomFit: SavedMultinom, NeuralnetFit: SavedNeuralnet}


def described(fit: NnetFit | NeuralnetFit) -> NnetFit | NeuralnetFit:
    fields = {field.name: getattr(fit, field.name) for field in dataclasses.fields(fit)}
    return SAVED_CLASS[type(fit)](**fields)


def _description(function: str, fit: NnetFit | NeuralnetFit, as_in_r: str) -> str:
    predictor = fit.predictor()
    title = f"fit of {function}"
    if predictor.by_position:
        title += ", which takes its columns by position"
    steps = [ModelMatrix(fit.encoding)] if isinstance(fit, NnetFit) and fit.encoding else []
    lines = [title, describe(predictor.kinds, predictor.levels, steps), "Network:", as_in_r]
    if predictor.classes:
        lines.append(f"Classes: {', '.join(map(str, predictor.classes))}")
    return "\n".join(lines)
