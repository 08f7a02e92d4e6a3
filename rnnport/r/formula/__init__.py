"""R's formulas and ``model.matrix``.

`syntax` parses a formula, `terms` expands it, and `evaluation` computes its variables on a frame.
`learning` settles their levels and constants, and an `Encoding` applies those to any rows.
"""

from rnnport.r.formula.encoding import Encoding
from rnnport.r.formula.faults import Fault, UnusableValue
from rnnport.r.formula.frames import ModelFrame, model_frame, model_matrix, responses
from rnnport.r.formula.matching import BUILT_IN, Unsupported

__all__ = [
    "BUILT_IN",
    "Encoding",
    "Fault",
    "ModelFrame",
    "Unsupported",
    "UnusableValue",
    "model_frame",
    "model_matrix",
    "responses",
]
