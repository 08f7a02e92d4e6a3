"""Any fitted model as a fitted scikit-learn estimator, which is what ``to_sklearn()`` returns."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from rnnport.arrays import Array
from rnnport.frames import TableLike, frame_or_none
from rnnport.prediction.protocol import Predictor

ROUNDING = 1e-12  # probabilities that add up to 1 within this are left as they are


class FittedEstimator(BaseEstimator):
    """What the classifier and the regressor share. Like ``FrozenEstimator``, it never refits."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the model reads."""
        return len(self.predictor.kinds)

    @property
    def feature_names_in_(self) -> Array:
        """The columns that the model reads. A model fitted without names has none."""
        if self.predictor.by_position:
            raise AttributeError("this model was fitted without column names")
        return np.array(list(self.predictor.kinds), object)

    def fit(
        self,
        X: TableLike | ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Do nothing, since the model is already fitted.

        Parameters
        ----------
        X, y, sample_weight
            Ignored. Pipelines and calibration pass them.

        Returns
        -------
        self
        """
        return self

    def _outputs(self, X: TableLike | ArrayLike) -> Array:
        names = list(self.predictor.kinds)
        frame = frame_or_none(X, names)
        if frame is None:
            frame = _unnamed_frame(X)
        has_names = any(name in frame.columns for name in names) or (
            frame.columns.inferred_type == "string"
        )
        if self.predictor.by_position or not has_names:
            if frame.shape[1] != len(names):
                raise ValueError(
                    f"X has {frame.shape[1]} columns, and the model takes {len(names)} by "
                    f"position: {', '.join(names):.200}"
                )
            frame = frame.set_axis(names, axis=1)
        return self.predictor.outputs(frame)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.predictor)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        return tags

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.n_features_in_} columns>"


class FittedClassifier(ClassifierMixin, FittedEstimator):
    """A fitted model of classes, for scikit-learn's tools. Its ``fit`` does nothing.

    Parameters
    ----------
    predictor : Predictor
        What a model's ``predictor()`` returns.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted as scikit-learn's metrics assume, whatever the order of R's levels.
    feature_names_in_ : ndarray
        The columns that the model reads. It is absent for a model fitted without names.
    n_features_in_ : int
        Their number.

    Examples
    --------
    >>> from rnnport import multinom, r
    >>> iris = r.data("iris")
    >>> model = as_estimator(multinom("Species ~ Petal.Width", iris, trace=False).predictor())
    >>> model.predict(pd.DataFrame({"Petal.Width": [0.2, None, 2.4]})).tolist()
    ['setosa', None, 'virginica']
    """

    @property
    def classes_(self) -> Array:
        return np.sort(self._classes())

    def _classes(self) -> Array:
        return pd.Index(self.predictor.classes).to_numpy()

    def predict(self, X: TableLike | ArrayLike) -> Array:
        """Each row's class. A tie goes to the model's first class, and not to chance.

        Parameters
        ----------
        X : table or array
            A table is read by name, and an array in the order of `feature_names_in_`.

        Returns
        -------
        ndarray of shape (rows,)
            It holds None for a row that the model has no answer for.
        """
        outputs = self._outputs(X)
        answered = ~np.isnan(outputs).any(axis=1)
        chosen = self._classes()[self.predictor.choose(outputs[answered])]
        if answered.all():
            return chosen
        classes = np.full(len(outputs), None)
        classes[answered] = chosen
        return classes

    def predict_proba(self, X: TableLike | ArrayLike) -> Array:
        """Each row's probabilities, in the order of `classes_`.

        Where a network gives scores, as neuralnet does, they are cut off at 0 and rescaled to
        add up to 1.

        Parameters
        ----------
        X : table or array
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, classes)
            It holds NaN for a row that the model has no answer for.
        """
        return _as_probabilities(self._outputs(X))[:, np.argsort(self._classes())]


class FittedRegressor(RegressorMixin, FittedEstimator):
    """A fitted model of numbers, for scikit-learn's tools. Its ``fit`` does nothing.

    Parameters
    ----------
    predictor : Predictor
        What a model's ``predictor()`` returns.

    Attributes
    ----------
    feature_names_in_ : ndarray
        The columns that the model reads. It is absent for a model fitted without names.
    n_features_in_ : int
        Their number.

    Examples
    --------
    >>> from rnnport import nnet, r
    >>> iris = r.data("iris")
    >>> fit = nnet("Petal.Length ~ Petal.Width", iris, size=0, skip=True, linout=True, trace=False)
    >>> as_estimator(fit.predictor()).predict([[1.0], [2.0]]).round(1)
    array([3.3, 5.5])
    """

    def predict(self, X: TableLike | ArrayLike) -> Array:
        """Each row's numbers.

        Parameters
        ----------
        X : table or array
            A table is read by name, and an array in the order of `feature_names_in_`.

        Returns
        -------
        ndarray of shape (rows,), or (rows, outputs) if there are several
            It holds NaN for a row that the model has no answer for.
        """
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def as_estimator(predictor: Predictor) -> FittedClassifier | FittedRegressor:
    """A classifier if the model has classes, and otherwise a regressor."""
    return FittedRegressor(predictor) if predictor.classes is None else FittedClassifier(predictor)


def _as_probabilities(scores: Array) -> Array:
    shares = np.maximum(scores, 0)
    all_negative = shares.sum(axis=1) == 0
    # There the best score takes all, so that the probabilities agree with the class.
    shares[all_negative] = (scores == scores.max(axis=1, keepdims=True))[all_negative]
    totals = shares.sum(axis=1, keepdims=True)
    return shares / np.where(np.abs(totals - 1) < ROUNDING, 1, totals)  # keep R's last bit


def _unnamed_frame(X: object) -> pd.DataFrame:
    # As objects, or NumPy would turn the numbers of a list that also holds text into text.
    array = X if isinstance(X, np.ndarray) else np.asarray(X, object)
    if array.ndim != 2:
        raise ValueError(f"X must be a table, or an array of rows; got the shape {array.shape}")
    return pd.DataFrame(array).infer_objects()
