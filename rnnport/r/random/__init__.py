"""R's random stream, and all that draws from it."""

from rnnport.r.random.stream import SHARED, Stream, rbinom, rexp, rnorm, runif, sample, set_seed

__all__ = ["SHARED", "Stream", "rbinom", "rexp", "rnorm", "runif", "sample", "set_seed"]
