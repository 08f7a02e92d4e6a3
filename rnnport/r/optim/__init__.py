"""R's optimisers: `interface` reads optim's arguments, and each method has a file."""

from rnnport.r.optim.brent import optimize
from rnnport.r.optim.interface import optim, optimHess
from rnnport.r.optim.nlminb_interface import nlminb

optimise = optimize  # R has both spellings

__all__ = ["nlminb", "optim", "optimHess", "optimise", "optimize"]
