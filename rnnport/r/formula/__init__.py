"""R's formulas and ``model.matrix``."""

from rnnport.r.formula.encoding import Encoding, Fault
from rnnport.r.formula.frames import ModelFrame, model_frame, model_matrix, responses

__all__ = ["Encoding", "Fault", "ModelFrame", "model_frame", "model_matrix", "responses"]
