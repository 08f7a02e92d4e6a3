"""The network as a scikit-learn estimator."""

from rnnport.estimators.estimator import NetClassifier

__all__ = ["NetClassifier"]
