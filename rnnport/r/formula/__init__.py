"""R's formulas and ``model.matrix``."""

from rnnport.r.formula.encoding import Encoding, model_matrix

__all__ = ["Encoding", "model_matrix"]
