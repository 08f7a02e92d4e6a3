from . import r as r
from .estimators import NetClassifier as NetClassifier
from .estimators import NetRegressor as NetRegressor
from .lab.functions import Objective as Objective
from .lab.functions import class_y as class_y
from .lab.functions import costFunction as costFunction
from .lab.functions import gradFunction as gradFunction
from .lab.functions import map_y as map_y
from .lab.functions import predict as predict
from .lab.functions import rand_Weights as rand_Weights
from .lab.functions import roll as roll
from .lab.functions import sigmoid as sigmoid
from .lab.functions import sigmoid_grad as sigmoid_grad
from .lab.functions import unroll as unroll
from .rmodels.multinom import multinom as multinom
from .rmodels.neuralnet import neuralnet as neuralnet
from .rmodels.nnet import nnet as nnet
from .rmodels.saved import read_model as read_model

__version__: str
