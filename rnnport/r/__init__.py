"""R's behaviour in Python: its random stream, optimisers, factors, formulas and data."""

# At once, or a later import of the folder optim/ would put it in the function's place.
from rnnport.r.optim import nlminb, optim, optimHess, optimise, optimize
lazy from rnnport.r.arithmetic import exp, log, log10, mean, round, sd, sum, var
lazy from rnnport.r.datasets import data, list_data
lazy from rnnport.r.delimited import read_csv
lazy from rnnport.r.factors import complete_cases, factor, table
lazy from rnnport.r.files import attributes, load, read_rds, write_rds
lazy from rnnport.r.files.labels import labelled, value_labels
lazy from rnnport.r.formula import Encoding, model_matrix
lazy from rnnport.r.indexing import rows
lazy from rnnport.r.matrices import class_ind, max_col, scale, which_is_max
lazy from rnnport.r.random import Stream, rbinom, rexp, rnorm, runif, sample, set_seed
lazy from rnnport.r.sequences import expand_grid, matrix, seq
lazy from rnnport.r.splitters import createDataPartition, createFolds, sample_split

__all__ = [
    "Encoding",
    "Stream",
    "attributes",
    "class_ind",
    "complete_cases",
    "createDataPartition",
    "createFolds",
    "data",
    "exp",
    "expand_grid",
    "factor",
    "labelled",
    "list_data",
    "load",
    "log",
    "log10",
    "matrix",
    "max_col",
    "mean",
    "model_matrix",
    "nlminb",
    "optim",
    "optimHess",
    "optimise",
    "optimize",
    "rbinom",
    "read_csv",
    "read_rds",
    "rexp",
    "rnorm",
    "round",
    "rows",
    "runif",
    "sample",
    "sample_split",
    "scale",
    "sd",
    "seq",
    "set_seed",
    "sum",
    "table",
    "value_labels",
    "var",
    "which_is_max",
    "write_rds",
]
