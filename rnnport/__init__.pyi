from . import r as r
from .classifier import NetClassifier as NetClassifier
from .lab import Objective as Objective
from .lab import class_y as class_y
from .lab import costFunction as costFunction
from .lab import gradFunction as gradFunction
from .lab import map_y as map_y
from .lab import predict as predict
from .lab import rand_Weights as rand_Weights
from .lab import roll as roll
from .lab import sigmoid as sigmoid
from .lab import sigmoid_grad as sigmoid_grad
from .lab import unroll as unroll

__version__: str
