"""The network as a scikit-learn estimator."""

from rnnport.classifier.estimator import NetClassifier

__all__ = ["NetClassifier"]
