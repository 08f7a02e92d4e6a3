"""R's random stream, and all that draws from it."""

from rnnport.r.random.stream import Stream, rnorm, runif, sample, set_seed

__all__ = ["Stream", "rnorm", "runif", "sample", "set_seed"]
