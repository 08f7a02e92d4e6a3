"""NetClassifier and NetRegressor: scikit-learn's conventions around a Model."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from rnnport.arrays import Array
from rnnport.checks import numeric
from rnnport.estimators import fitting, lab_models, storage, streaming
from rnnport.estimators.features import Table
from rnnport.estimators.model import Model
from rnnport.estimators.settings import AUTO, DESCENTS, CommonSettings, Settings
from rnnport.estimators.storage import PathLike
from rnnport.estimators.targets import Classes, Task
from rnnport.net.layout import Network
from rnnport.training.partitions import by_rows, is_dask
from rnnport.training.rows import Scaling
lazy from rnnport.r.files import read_rds, write_rds
lazy from rnnport.r.files.labels import labelled


def _can_step(estimator: CommonSettings) -> bool:
    if estimator.solver not in (AUTO, *DESCENTS):
        raise AttributeError(
            f"partial_fit needs the solver 'adam' or 'sgd'; got {estimator.solver!r}"
        )
    return True


class _Net(BaseEstimator):
    """All that is learned is `model_`, which a fit replaces only once it has succeeded."""

    _task: ClassVar[Task]
    model_: Model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._task == "regression"
        return tags

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        validation_data: tuple[Table, ArrayLike] | None = None,
    ) -> Self:
        """Train from fresh weights. `validation_data` is a pair (X, y)."""
        if validation_data is not None:
            if not isinstance(validation_data, tuple | list) or len(validation_data) != 2:
                raise ValueError("validation_data must be a pair (X, y)")
            validation_data = self._table(validation_data[0]), self._target(validation_data[1])
        table, y = self._table(X), self._target(y)
        settings = Settings(**self.get_params())
        self.model_ = fitting.fit(settings, table, y, self._task, sample_weight, validation_data)
        return self

    def _step(
        self,
        X: Table,
        y: ArrayLike,
        classes: ArrayLike | None,
        sample_weight: ArrayLike | None,
        n_samples: int | None,
    ) -> Self:
        model, settings = getattr(self, "model_", None), Settings(**self.get_params())
        rows = self._table(X) if model is None else self._like_training(X), self._target(y)
        self.model_ = streaming.partial_fit(
            model, settings, *rows, self._task, classes, sample_weight, n_samples
        )
        return self

    def predict(self, X: Table) -> Array:
        """Each row's most probable class, or its numbers."""
        table = self._like_training(X)
        return self.model_.predict(table)

    def _table(self, X: Table) -> Table:
        """X as one of the four forms that a Model takes."""
        if isinstance(X, pd.DataFrame):
            if len(X) == 0:
                raise ValueError("X has no rows")
            return X
        if is_dask(X):
            X = by_rows(X)
            check_array(np.zeros([min(n, 2) for n in X.shape], X.dtype), estimator=self)
            return X
        if hasattr(X, "to_dask_array"):
            raise TypeError(
                "a Dask DataFrame cannot be encoded; pass X.compute(), or "
                "X.to_dask_array(lengths=True) if it holds only numbers"
            )
        values = numeric(X, "X") if isinstance(X, np.ma.MaskedArray) else X
        matrix = check_array(values, accept_sparse="csr", ensure_all_finite=False, estimator=self)
        matrix = matrix if matrix.dtype != object else numeric(matrix, "X")
        return pd.DataFrame(matrix, columns=list(X.columns)) if hasattr(X, "columns") else matrix

    def _like_training(self, X: Table) -> Table:
        """scikit-learn's rule: the same columns in the same order. A formula picks its own."""
        if "model_" not in vars(self):
            check_is_fitted(self)
        features = self.model_.features
        plain = type(X) is np.ndarray and X.dtype.kind == "f" and features.names is None
        if plain and X.shape[1:] == (features.n_columns,) and len(X):
            return X  # scikit-learn's checks take far longer than one row does
        table = self._table(X)
        by_name = self.model_.settings.formula or not isinstance(table, pd.DataFrame)
        if not (features.encoding and by_name):
            checked = table
            if isinstance(table, pd.DataFrame) and not all(isinstance(c, str) for c in table):
                # scikit-learn refuses a mix of text and other names, which fit takes.
                checked = table.set_axis(range(table.shape[1]), axis=1)
            validate_data(self, checked, reset=False, skip_check_array=True)
        return table

    def _target(self, y: ArrayLike) -> ArrayLike:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return np.asarray(y) if hasattr(y, "to_dask_array") else y

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor."""
        predicted, weights = np.asarray(self.predict(X)), None
        y = np.asarray(y) if is_dask(y) else self._target(y)
        if sample_weight is not None:
            weights = np.asarray(sample_weight)
        metric = accuracy_score if self._task == "classification" else r2_score
        return float(metric(y, predicted, sample_weight=weights))

    def save(self, path: PathLike) -> None:
        """Write the model to one file, whole or not at all, without pickle."""
        check_is_fitted(self)
        settings = Settings(**self.get_params() | {"formula": self.model_.settings.formula})
        storage.write(replace(self.model_, settings=settings), path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        model = storage.read(path)
        if model.task != cls._task:
            other = "NetRegressor" if model.task == "regression" else "NetClassifier"
            raise ValueError(f"{path} holds a {model.task} model; open it with {other}.load")
        return cls._around(model)

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator = cls()
        estimator.set_params(**{name: vars(model.settings)[name] for name in vars(estimator)})
        estimator.model_ = model
        return estimator

    @property
    def n_features_in_(self) -> int:
        return self.model_.features.n_columns

    @property
    def feature_names_in_(self) -> Array:
        if self.model_.features.names is None:
            raise AttributeError("the training data had no column names")
        return np.array(self.model_.features.names, object)

    @property
    def network_(self) -> Network:
        return self.model_.network

    @property
    def scaling_(self) -> Scaling | None:
        return self.model_.scaling

    @property
    def theta_(self) -> Array:
        return self.model_.theta

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's (inputs, units) weights, on standardised features: views of `theta_`."""
        return [matrix[1:] for matrix in self.model_.layers]

    @property
    def intercepts_(self) -> list[Array]:
        return [matrix[0] for matrix in self.model_.layers]

    @property
    def alpha_(self) -> float | None:
        return self.model_.run.alpha

    @property
    def alpha_losses_(self) -> dict[float, float]:
        """The held-out loss of each alpha that was tried."""
        return self.model_.run.search

    @property
    def solver_(self) -> str | None:
        return self.model_.run.solver

    @property
    def history_(self) -> dict[str, list[float]]:
        return self.model_.run.history

    @property
    def loss_curve_(self) -> list[float]:
        return self.history_.get("cost", [])

    @property
    def loss_(self) -> float:
        """The training cost in the epoch whose weights were kept."""
        return self.loss_curve_[(self.best_iteration_ or 0) - 1] if self.loss_curve_ else np.nan

    @property
    def n_iter_(self) -> int:
        return self.model_.run.n_iter

    @property
    def best_iteration_(self) -> int | None:
        return self.model_.run.best_iteration

    @property
    def interrupted_(self) -> bool:
        return self.model_.run.interrupted


class NetClassifier(ClassifierMixin, _Net, Settings):
    """A fully connected network of any depth that predicts classes, with dropout and L2.

    Parameters
    ----------
    hidden_layer_sizes : the units in each hidden layer. "auto" is one layer of 32 or 100; on a
        small table, with the other settings at their defaults, it is a blend of three fits.
    activation : "relu", "leaky_relu", "tanh", "logistic" or "identity"; or one for each layer.
    output : "softmax", or "logistic" for the lab's independent sigmoids.
    solver : "adam", "sgd", R's "bfgs" or "nlminb", or SciPy's "lbfgs". "auto" goes by size.
    alpha : the lab's lambda. With m training rows, the penalty is alpha / (2 m) times the squared
        non-bias weights. "auto" chooses it on held-out rows, and `alpha_` is the value chosen.
    keep_prob : the chance that dropout keeps a hidden unit; or one for each layer.
    init : "he", "xavier" (the lab's), "gaussian", "auto", or a flat vector of starting weights.
    batch_size : rows in a batch, "full", or "auto" for 200.
    learning_rate_init : "auto" is 0.001; or, if the solver is "auto" too, a rate that falls to 0.
    max_iter : epochs, or iterations of a quasi-Newton solver.
    early_stopping : stop once the validation cost has not fallen by `tol` in more than
        `n_iter_no_change` epochs, and restore the best weights.
    validation_fraction : the share of rows to hold out. None is 0.1 if stopping early, else none.
    class_weight : None, "balanced", or a dict from class to weight.
    standardize : centre and scale the features. "auto" does not magnify factors or rare columns.
    formula : a one-sided R formula, such as "~ a * b + log(c)", over a DataFrame's columns.

    The others are as in scikit-learn's MLPClassifier. X may have missing values.

    Examples
    --------
    >>> from rnnport import r
    >>> iris = r.data("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> NetClassifier(random_state=0).fit(X, y).predict(X[:1]).tolist()
    ['setosa']
    """

    _task = "classification"
    score = _Net.score

    def _target(self, y: ArrayLike) -> ArrayLike:
        y = super()._target(y)
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            column_or_1d(y, warn=True)
            y = y.iloc[:, 0]
        elif isinstance(y, np.ndarray) and y.ndim != 1:
            y = column_or_1d(y, warn=True)
        if isinstance(y, pd.Series) and y.attrs:
            return labelled(y)  # codes from SPSS or Stata become their labels
        return y

    @available_if(_can_step)
    def partial_fit(
        self,
        X: Table,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        n_samples: int | None = None,
    ) -> Self:
        """Train for one epoch more. The first call needs `classes`, and fixes the scaling.

        `n_samples` is the size of the whole training set, by which the penalty is divided. It is
        remembered. Without it, the size is the most rows that any one call has given.
        """
        return self._step(X, y, classes, sample_weight, n_samples)

    def predict_proba(self, X: Table) -> Array:
        """A probability for each of `classes_`. Independent sigmoids are scaled to sum to 1."""
        table = self._like_training(X)
        return self.model_.predict_proba(table)

    def decision_function(self, X: Table) -> Array:
        """The logits or, for two classes, the log-odds of the second."""
        table = self._like_training(X)
        return self.model_.apply(table, self.model_.decisions)

    @property
    def classes_(self) -> Array:
        assert isinstance(self.model_.target, Classes)
        return self.model_.target.labels

    def to_rds(self, path: PathLike) -> None:
        """Write list(theta.h, theta.out, classes, columns) for the lab's R predict."""

        check_is_fitted(self)
        write_rds(lab_models.as_r_list(self.model_), path)

    @classmethod
    def from_weights(
        cls, theta_h: ArrayLike, theta_out: ArrayLike, classes: ArrayLike | None = None
    ) -> Self:
        """A fitted model from the lab's two matrices. The classes default to 1, 2, ..."""
        return cls._around(lab_models.from_weights(theta_h, theta_out, classes))

    @classmethod
    def from_rds(cls, path: PathLike, ignore: Collection[str] = ()) -> Self:
        """A fitted model from R's saveRDS(list(theta.h = , theta.out = , classes = ), path).

        The list may hold columns, center and scale too. Name any other part in `ignore`.
        """

        parts = read_rds(path)
        try:
            return cls._around(lab_models.from_r_list(parts, ignore))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


class NetRegressor(RegressorMixin, _Net, CommonSettings):
    """The same network for one or several numbers, which it learns by squared error.

    It takes NetClassifier's parameters, but for `output` and `class_weight`. Each target is
    standardised inside the model, so the costs are in its variances and predictions in its units.

    Examples
    --------
    >>> from rnnport import r
    >>> iris = r.data("iris")
    >>> X, y = iris.drop(columns="Petal.Length"), iris["Petal.Length"]
    >>> NetRegressor(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    _task = "regression"
    score = _Net.score

    @available_if(_can_step)
    def partial_fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        n_samples: int | None = None,
    ) -> Self:
        """Train for one epoch more, as NetClassifier does. The first call fixes the scaling."""
        return self._step(X, y, None, sample_weight, n_samples)
