"""R's optimisers: `front` reads optim's arguments, and each method has a file."""

from rnnport.r.optim.brent import optimize
from rnnport.r.optim.dogleg_front import nlminb
from rnnport.r.optim.front import optim, optimHess

optimise = optimize  # R has both spellings

__all__ = ["nlminb", "optim", "optimHess", "optimise", "optimize"]
