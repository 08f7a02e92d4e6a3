"""R's optimisers."""

from rnnport.r.optim.bfgs import optim
from rnnport.r.optim.dogleg import nlminb

__all__ = ["nlminb", "optim"]
