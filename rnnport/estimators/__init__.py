"""A fitted `Model`, its file, and the scikit-learn estimators that wrap it."""

lazy from rnnport.estimators.estimator import NetClassifier, NetRegressor

__all__ = ["NetClassifier", "NetRegressor"]
