from .estimator import NetClassifier as NetClassifier
from .estimator import NetRegressor as NetRegressor
