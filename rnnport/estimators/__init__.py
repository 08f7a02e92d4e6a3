"""A fitted `Model`, its file, and the scikit-learn estimators that wrap it."""

import lazy_loader

# Only estimator.py needs scikit-learn, which takes longer to import than a small fit does.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
