"""R's sums, means, variances, rounding and logarithms, to the last bit."""

from rnnport.r.arithmetic.elementwise import c_library, exp, log, log10, logarithm, round, rounded
from rnnport.r.arithmetic.summaries import mean, sd, sum, var
from rnnport.r.arithmetic.sums import covariance, plain_mean, quantiles, refined_mean, total

__all__ = [
    "c_library",
    "covariance",
    "exp",
    "log",
    "log10",
    "logarithm",
    "mean",
    "plain_mean",
    "quantiles",
    "refined_mean",
    "round",
    "rounded",
    "sd",
    "sum",
    "total",
    "var",
]
