"""R's caret, for networks: tuning by resampling, preprocessing and assessment."""

lazy from rnnport.caret.balancing import downSample, upSample
lazy from rnnport.caret.confusion import ConfusionMatrix, confusionMatrix
lazy from rnnport.caret.control import TrainControl, trainControl
lazy from rnnport.caret.dummies import DummyEncoder, dummyVars
lazy from rnnport.caret.filters import nearZeroVar
lazy from rnnport.caret.importance import VariableImportance, varImp
lazy from rnnport.caret.model import CaretModel
lazy from rnnport.caret.networks import AvNNetFit, PcaNNetFit
lazy from rnnport.caret.preprocessing import preProcess
lazy from rnnport.caret.preprocessor import PreProcessor
lazy from rnnport.caret.resampling import createMultiFolds, createResample
lazy from rnnport.caret.result import Train
lazy from rnnport.caret.selection import best, oneSE, tolerance
lazy from rnnport.caret.summaries import defaultSummary, mnLogLoss, postResample, twoClassSummary
lazy from rnnport.caret.tuning import train
lazy from rnnport.r.splitters import createDataPartition, createFolds

__all__ = [
    "AvNNetFit",
    "CaretModel",
    "ConfusionMatrix",
    "DummyEncoder",
    "PcaNNetFit",
    "PreProcessor",
    "Train",
    "TrainControl",
    "VariableImportance",
    "best",
    "confusionMatrix",
    "createDataPartition",
    "createFolds",
    "createMultiFolds",
    "createResample",
    "defaultSummary",
    "downSample",
    "dummyVars",
    "mnLogLoss",
    "nearZeroVar",
    "oneSE",
    "postResample",
    "preProcess",
    "tolerance",
    "train",
    "trainControl",
    "twoClassSummary",
    "upSample",
    "varImp",
]
