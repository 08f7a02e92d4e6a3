"""Neural networks from R, in Python, with R's own numbers."""

lazy import rnnport.caret as caret
lazy import rnnport.r as r
lazy from rnnport.estimators import NetClassifier, NetRegressor
lazy from rnnport.lab.functions import (
    Objective,
    class_y,
    costFunction,
    gradFunction,
    map_y,
    predict,
    rand_Weights,
    roll,
    sigmoid,
    sigmoid_grad,
    unroll,
)
lazy from rnnport.rmodels.multinom import multinom
lazy from rnnport.rmodels.neuralnet import neuralnet
lazy from rnnport.rmodels.nnet import nnet
lazy from rnnport.serving import read_model

__version__ = "0.5.0"

__all__ = [
    "NetClassifier",
    "NetRegressor",
    "Objective",
    "caret",
    "class_y",
    "costFunction",
    "gradFunction",
    "map_y",
    "multinom",
    "neuralnet",
    "nnet",
    "predict",
    "r",
    "rand_Weights",
    "read_model",
    "roll",
    "sigmoid",
    "sigmoid_grad",
    "unroll",
]
