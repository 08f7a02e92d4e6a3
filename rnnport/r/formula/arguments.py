"""Moved to `matching`."""

from rnnport.r.formula.matching import BUILT_IN, Unsupported, named

__all__ = ["BUILT_IN", "Unsupported", "named"]
