"""What NetClassifier and NetRegressor share: scikit-learn's conventions around a Model."""

from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rnnport.arrays import Array
from rnnport.estimators import arguments, fitting, pickles, storage, streaming
from rnnport.estimators.arguments import RowsLike
from rnnport.estimators.inputs import Inputs
from rnnport.estimators.left_out import columns_to_leave_out
from rnnport.estimators.model import Model
from rnnport.estimators.settings import Settings
from rnnport.estimators.storage import PathLike
from rnnport.estimators.targets import NumericTarget, Task
from rnnport.net.layout import Network
from rnnport.prediction.protocol import Predictor
from rnnport.training.partitions import in_memory
from rnnport.training.rows import Scaling

_PARAMETERS = {field.name for field in fields(Settings)}


class NetEstimator(BaseEstimator):
    """All that is learned is `model_`, which a fit replaces only once it has succeeded."""

    _task: ClassVar[Task]
    model_: Model

    def fit(
        self,
        X: RowsLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        validation_data: tuple[RowsLike, ArrayLike] | None = None,
        *,
        X_val: RowsLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Train from fresh weights.

        A fit that fails leaves the estimator as it was. Ctrl-C keeps the weights reached, warns,
        and sets `interrupted_`.

        Parameters
        ----------
        X : table, array, sparse matrix or Dask array
            The training rows. A table may have factors, text, logicals and dates. Missing values
            are filled, identifiers are left out with a warning, and infinity is an error.
        y : array-like
            Each row's class, or its number or numbers. None may be missing.
        sample_weight : array-like, optional
            At a given `alpha`, a weight of 2 is a repeated row.
        validation_data : (X, y), optional
            Rows whose cost is recorded in `history_`. They steer the fit only with
            `early_stopping`.
        X_val, y_val : optional
            The same pair as two arguments, so that a Pipeline's ``transform_input=["X_val"]`` can
            transform the rows and leave the labels alone.

        Returns
        -------
        self

        Examples
        --------
        >>> from rnnport import NetRegressor
        >>> model = NetRegressor(random_state=0).fit([[1], [2], [3]], [2, 4, 6])
        >>> model.n_features_in_
        1
        """
        validation = self._validation(validation_data, X_val, y_val)
        rows = arguments.as_inputs(self, X)
        target = self._target(y)
        settings = self._settings()
        left_out = columns_to_leave_out(rows, settings.formula)
        self.model_ = fitting.fit(
            settings, rows, target, self._task, sample_weight, validation, left_out
        )
        return self

    def _validation(
        self,
        pair: tuple[RowsLike, ArrayLike] | None,
        X_val: RowsLike | None,
        y_val: ArrayLike | None,
    ) -> tuple[Inputs, ArrayLike] | None:
        if X_val is not None or y_val is not None:
            if X_val is None or y_val is None or pair is not None:
                raise ValueError("give both X_val and y_val, or else validation_data")
            pair = X_val, y_val
        if pair is None:
            return None
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError("validation_data must be a pair (X, y)")
        return arguments.as_inputs(self, pair[0]), self._target(pair[1])

    def _partial_fit(
        self,
        X: RowsLike,
        y: ArrayLike,
        classes: ArrayLike | None,
        sample_weight: ArrayLike | None,
        n_samples: int | None,
    ) -> Self:
        model = getattr(self, "model_", None)
        rows = arguments.as_inputs(self, X) if model is None else self._new_rows(X)
        target = self._target(y)
        self.model_ = streaming.partial_fit(
            model, self._settings(), rows, target, self._task, classes, sample_weight, n_samples
        )
        return self

    def _settings(self) -> Settings:
        """A subclass may have parameters of its own, or fix some of these."""
        return Settings(**{name: v for name, v in vars(self).items() if name in _PARAMETERS})

    def _target(self, y: ArrayLike) -> ArrayLike:
        if self._task == "classification":
            return arguments.as_class_target(self, y)
        return arguments.as_target(self, y)

    def _new_rows(self, X: RowsLike) -> Inputs:
        if "model_" not in vars(self):
            check_is_fitted(self)
        has_formula = bool(self.model_.settings.formula)
        return arguments.as_in_training(self, X, self.model_.features.encoder, has_formula)

    def predict(self, X: RowsLike) -> Array:
        """Each row's most probable class, or its numbers.

        Parameters
        ----------
        X : table, array, sparse matrix or Dask array
            A DataFrame needs the columns of training in their order, unless there is a `formula`
            or a column was left out. Then, and in any other kind of table, they are picked by name.

        Returns
        -------
        ndarray of shape (rows,), or (rows, targets) if y had columns
            For a Dask array, a lazy one.

        Raises
        ------
        ValueError
            If a cell is unreadable or infinite, the formula has no value for a row, or all of a
            row's inputs are missing and training had no such row.

        Warns
        -----
        UserWarning
            If a level is new. It is taken as the average level.

        Examples
        --------
        >>> from rnnport import NetClassifier
        >>> model = NetClassifier(random_state=0).fit({"x": [1, 2, 8, 9]}, ["a", "a", "b", "b"])
        >>> model.predict({"x": [0, 10]}).tolist()
        ['a', 'b']
        """
        rows = self._new_rows(X)
        return self.model_.predict(rows)

    def score(self, X: RowsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor.

        Parameters
        ----------
        X : table, array, sparse matrix or Dask array
            As for `predict`.
        y : array-like
            The true classes or numbers.
        sample_weight : array-like, optional
            How much each row counts.

        Returns
        -------
        float

        Examples
        --------
        >>> from rnnport import NetClassifier
        >>> model = NetClassifier(random_state=0).fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
        >>> model.score([[0], [10]], ["a", "a"])
        0.5
        """
        predicted = in_memory(self.predict(X))
        actual = self._target(in_memory(y))
        weights = None if sample_weight is None else np.asarray(in_memory(sample_weight))
        target = self.model_.target
        if isinstance(target, NumericTarget):
            return float(r2_score(target.in_order(actual), predicted, sample_weight=weights))
        return float(accuracy_score(actual, predicted, sample_weight=weights))

    def to_sklearn(self) -> Self:
        """This estimator, which is scikit-learn's kind already. Every fit has this method.

        Returns
        -------
        self

        Examples
        --------
        >>> from rnnport import NetRegressor
        >>> model = NetRegressor().fit([[1], [2], [3]], [2, 4, 6])
        >>> model.to_sklearn() is model
        True
        """
        check_is_fitted(self)
        return self

    def predictor(self) -> Predictor:
        """The model as ``rnnport predict`` uses it: a row without an answer is NaN, not an error.

        Returns
        -------
        rnnport.prediction.protocol.Predictor

        Examples
        --------
        >>> import pandas as pd
        >>> from rnnport import NetRegressor
        >>> model = NetRegressor(random_state=0).fit({"x": [1, 2, 3]}, [2, 4, 6])
        >>> model.predictor().outputs(pd.DataFrame({"x": [2, np.inf]})).round().tolist()
        [[4.0], [nan]]
        """
        check_is_fitted(self)
        return self.model_.predictor()

    def save(self, path: PathLike) -> None:
        """Write the model to one file, whole or not at all, without pickle.

        Parameters
        ----------
        path : str or path

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from rnnport import NetRegressor
        >>> with TemporaryDirectory() as folder:
        ...     NetRegressor().fit([[1], [2], [3]], [2, 4, 6]).save(f"{folder}/line.model")
        """
        check_is_fitted(self)
        settings = replace(self._settings(), formula=self.model_.settings.formula)
        storage.write(replace(self.model_, settings=settings), path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file that `save` or ``rnnport train`` wrote, in this or any earlier release.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        The fitted estimator.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from rnnport import NetRegressor
        >>> with TemporaryDirectory() as folder:
        ...     NetRegressor(alpha=1).fit([[1], [2]], [2, 4]).save(f"{folder}/line.model")
        ...     NetRegressor.load(f"{folder}/line.model")
        NetRegressor(alpha=1)
        """
        model = storage.read(path)
        if model.task != cls._task:
            other = "NetRegressor" if model.task == "regression" else "NetClassifier"
            raise ValueError(f"{path} holds a {model.task} model; open it with {other}.load")
        return cls._around(model)

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator = cls()
        for name in _PARAMETERS.intersection(vars(estimator)):
            setattr(estimator, name, getattr(model.settings, name))
        estimator.model_ = model
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = pickles.to_pickle(self.model_)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model_" in state:
            state = state | {"model_": pickles.from_pickle(state["model_"])}
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._task == "regression"
        return tags

    @property
    def n_features_in_(self) -> int:
        """The number of columns given to `fit`."""
        return self.model_.features.encoder.n_columns

    @property
    def feature_names_in_(self) -> Array:
        """Their names, if they had any."""
        names = self.model_.features.encoder.names
        if names is None:
            raise AttributeError("the training data had no column names")
        return np.array(names, object)

    @property
    def columns_left_out_(self) -> dict[str, str]:
        """The columns that were taken for identifiers, each with the reason."""
        return dict(self.model_.features.encoder.left_out)

    @property
    def network_(self) -> Network:
        """The layers' `sizes` and `activations`."""
        return self.model_.network

    @property
    def scaling_(self) -> Scaling | None:
        """Each input's `mean` and `scale`, or None without standardisation."""
        return self.model_.scaling

    @property
    def theta_(self) -> Array:
        """All weights as one vector, in the lab's order."""
        return self.model_.theta

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's (inputs, units) weights, on standardised inputs: views of `theta_`."""
        return [matrix[1:] for matrix in self.model_.layers]

    @property
    def intercepts_(self) -> list[Array]:
        """Each layer's biases: views of `theta_`."""
        return [matrix[0] for matrix in self.model_.layers]

    @property
    def alpha_(self) -> float | None:
        """The strength of the penalty that was used."""
        return self.model_.run.alpha

    @property
    def alpha_losses_(self) -> dict[float, float]:
        """The held-out loss of each alpha that was tried."""
        return self.model_.run.search

    @property
    def solver_(self) -> str | None:
        """The solver that was used."""
        return self.model_.run.solver

    @property
    def history_(self) -> dict[str, list[float]]:
        """The cost and accuracy in each epoch, of the training rows and any validation rows.

        The training cost includes the penalty and is that met during the epoch, under dropout. The
        validation cost has neither. A regressor's loss is half the squared error of its
        standardised targets. Rows count by their weights.
        """
        return self.model_.run.history

    @property
    def loss_curve_(self) -> list[float]:
        """The training cost in each epoch."""
        return self.history_.get("cost", [])

    @property
    def loss_(self) -> float:
        """The training cost in the epoch whose weights were kept."""
        if not self.loss_curve_:
            return np.nan
        return self.loss_curve_[(self.best_iteration_ or len(self.loss_curve_)) - 1]

    @property
    def n_iter_(self) -> int:
        """The number of epochs or iterations that were run."""
        return self.model_.run.n_iter

    @property
    def best_iteration_(self) -> int | None:
        """The epoch whose weights early stopping kept."""
        return self.model_.run.best_iteration

    @property
    def interrupted_(self) -> bool:
        """Whether Ctrl-C ended the fit."""
        return self.model_.run.interrupted
