"""NetClassifier and NetRegressor. Pickles name this module, so they stay here."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rnnport.arrays import Array
from rnnport.estimators import lab_models
from rnnport.estimators.arguments import RowsLike
from rnnport.estimators.base import NetEstimator
from rnnport.estimators.settings import AUTO, DESCENTS, CommonSettings, Settings
from rnnport.estimators.storage import PathLike
from rnnport.estimators.targets import Classes
lazy from rnnport.r.files import read_rds, write_rds


def _uses_descent(estimator: CommonSettings) -> bool:
    if estimator.solver not in (AUTO, *DESCENTS):
        raise AttributeError(
            f"partial_fit needs the solver 'adam' or 'sgd'; got {estimator.solver!r}"
        )
    return True


@dataclass(eq=False, repr=False)  # an __init__ of its own, so that errors name this class
class NetClassifier(ClassifierMixin, NetEstimator, Settings):
    """A fully connected network of any depth that predicts classes, with dropout and L2.

    A value that you set is used as given, and "auto" goes by the data.

    Parameters
    ----------
    hidden_layer_sizes : int, sequence of int or "auto"
        The units in each hidden layer; ``()`` is a linear model. "auto" is one layer of 100 units,
        or of 32 below 2,000 rows (500, with over 10 classes) or with over 2,000 inputs. On a small
        table, with the other settings at their defaults, it is a blend of three fits.
    activation : str or sequence of str, default "relu"
        "relu", "leaky_relu" (slope 0.01), "tanh", "logistic" or "identity"; or one for each layer.
    solver : str, default "auto"
        "adam" or "sgd", which train float32 and small integers in float32; or, on the full batch
        and without dropout, R's "bfgs" or "nlminb" or SciPy's "lbfgs". "auto" is "lbfgs" for a Dask
        array, a linear model, or 50 to 2,000 rows with rows * weights under 5e7. Otherwise it is
        "adam", as it is whenever `keep_prob`, `batch_size` or `learning_rate_init` is set.
    alpha : float or "auto"
        The lab's lambda. With m training rows, the penalty is alpha / (2 m) times the sum of the
        squared weights, biases excepted. "auto" chooses it on held-out rows.
    keep_prob : float or sequence of float, default 1
        The chance that dropout keeps a hidden unit in training; or one for each layer.
    init : str or array-like, default "auto"
        "he", the lab's "xavier", "gaussian" (sd 0.1), or a flat vector of starting weights. "auto"
        is "he" if a layer is a ReLU, and otherwise "xavier".
    batch_size : int, "full" or "auto"
        The rows in a batch; "auto" is 200. The last, short batch is kept.
    learning_rate_init : float or "auto"
        A number is a constant rate. "auto" is 0.001 if you name the solver. Otherwise the rate
        falls evenly to 0 from 0.01, or from 1 / units if a layer has over 100.
    momentum : float, default 0.9
        For "sgd". Plain descent is 0.
    nesterovs_momentum : bool, default True
        For "sgd".
    beta_1, beta_2, epsilon : float, default 0.9, 0.999 and 1e-8
        For "adam".
    shuffle : bool, default True
        Whether each epoch takes the rows in a new order.
    max_iter : int or "auto"
        Epochs, or iterations of a quasi-Newton solver. "auto" is 200 or, with a falling rate,
        enough for 3,000 steps, but from 30 to 400.
    early_stopping : bool, default False
        Stop once the validation cost has not fallen by `tol` in more than `n_iter_no_change`
        epochs, and restore the best weights.
    validation_fraction : float, optional
        The share of rows to hold out. By default it is 0.1 with `early_stopping`, and else none.
    n_iter_no_change : int, default 10
        For `early_stopping`.
    tol : float, default 1e-4
        For `early_stopping`. It is also the gradient tolerance of "lbfgs".
    standardize : bool or "auto"
        True centres each dense column and divides it by its standard deviation. So that a rare
        column is not blown up, "auto" divides one of 0 and 1 or from a factor by 2/3, and one that
        is mostly 0 by the root mean square of its other values. A sparse matrix is never centred,
        and is divided by that root mean square where it is above 1.
    formula : str, optional
        A one-sided R formula, such as ``"~ a * b + log(c)"``, over a table's columns.
    random_state : int, RandomState or Generator, optional
        The same one gives the same model. Another BLAS or thread count changes only rounding.
    verbose : bool, default False
        Show a progress bar.
    output : "softmax" or "logistic"
        "logistic" gives the lab's independent sigmoids.
    class_weight : dict or "balanced", optional
        A weight for the rows of each class.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    model_ : Model
        All that was learned, which is what `save` stores. The other attributes that end in an
        underscore, such as `alpha_`, `coefs_` and `history_`, are views of it.

    Examples
    --------
    >>> from rnnport import r
    >>> iris = r.data("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> NetClassifier(random_state=0).fit(X, y).predict(X[:1]).tolist()
    ['setosa']
    """

    _task = "classification"
    score = NetEstimator.score

    @available_if(_uses_descent)
    def partial_fit(
        self,
        X: RowsLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        n_samples: int | None = None,
    ) -> Self:
        """Train for one epoch more. The first call fixes the scaling, filling and levels.

        There is nothing to search on, so "auto" means 100 units, Adam at 0.001, and an `alpha` of
        `n_samples` / 2,000, or 2 at most. After `fit`, `alpha` stays as it was chosen.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. A Categorical is never taken for an identifier, and may list levels that
            come only in later rows.
        classes : array-like, optional
            Every class. The first call needs it.
        n_samples : int, optional
            The size of the whole training set, by which the penalty is divided. It is remembered.
            By default it is the most rows that any one call has given.

        Returns
        -------
        self

        Examples
        --------
        >>> model = NetClassifier().partial_fit([[1], [9]], ["a", "b"], classes=["a", "b", "c"])
        >>> model.partial_fit([[5]], ["c"]).n_iter_
        2
        """
        return self._partial_fit(X, y, classes, sample_weight, n_samples)

    def predict_proba(self, X: RowsLike) -> Array:
        """Each row's probabilities. Independent sigmoids are scaled to sum to 1.

        Parameters
        ----------
        X : table, array, sparse matrix or Dask array
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> model = NetClassifier(random_state=0).fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
        >>> model.predict_proba([[0]]).round().tolist()
        [[1.0, 0.0]]
        """
        rows = self._new_rows(X)
        return self.model_.predict_proba(rows)

    def decision_function(self, X: RowsLike) -> Array:
        """The logits or, for two classes, the log-odds of the second.

        Parameters
        ----------
        X : table, array, sparse matrix or Dask array
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, classes), or (rows,) for two classes

        Examples
        --------
        >>> model = NetClassifier(random_state=0).fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
        >>> (model.decision_function([[0], [10]]) > 0).tolist()
        [False, True]
        """
        rows = self._new_rows(X)
        return self.model_.decision_function(rows)

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        assert isinstance(self.model_.target, Classes)
        return self.model_.target.labels

    def to_rds(self, path: PathLike) -> None:
        """Write ``list(theta.h, theta.out, classes, columns)`` for the lab's R ``predict``.

        The model needs one hidden layer of "logistic" or "tanh" units. The scaling is folded into
        the weights, and `columns` names the columns of the design matrix.

        Parameters
        ----------
        path : str or path

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> model = NetClassifier(3, "logistic").fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
        >>> with TemporaryDirectory() as folder:
        ...     model.to_rds(f"{folder}/model.rds")
        """
        check_is_fitted(self)
        write_rds(lab_models.as_r_list(self.model_), path)

    @classmethod
    def from_weights(
        cls, theta_h: ArrayLike, theta_out: ArrayLike, classes: ArrayLike | None = None
    ) -> Self:
        """A fitted model from the lab's two matrices. Like the lab, it refuses a missing value.

        Parameters
        ----------
        theta_h : array-like of shape (units, 1 + inputs)
        theta_out : array-like of shape (classes, 1 + units)
        classes : array-like, optional
            By default 1, 2 and so on.

        Returns
        -------
        NetClassifier

        Examples
        --------
        >>> model = NetClassifier.from_weights([[0, 1]], [[1, -2], [-1, 2]], ["low", "high"])
        >>> model.predict([[-3], [3]]).tolist()
        ['low', 'high']
        """
        return cls._around(lab_models.from_weights(theta_h, theta_out, classes))

    @classmethod
    def from_rds(cls, path: PathLike, ignore: Collection[str] = ()) -> Self:
        """A fitted model from R's ``saveRDS(list(theta.h = , theta.out = ), path)``.

        Parameters
        ----------
        path : str or path
            The list may also hold the names `classes` and `columns`, and the `center` and `scale`
            with which R's ``scale`` prepared the rows: each one number, or one for each column.
        ignore : collection of str
            Other parts to pass over. Any other is an error, as it may say how rows are prepared.

        Returns
        -------
        NetClassifier

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> model = NetClassifier.from_weights([[0, 1]], [[1, -2], [-1, 2]], ["low", "high"])
        >>> with TemporaryDirectory() as folder:
        ...     model.to_rds(f"{folder}/model.rds")
        ...     NetClassifier.from_rds(f"{folder}/model.rds").classes_.tolist()
        ['low', 'high']
        """
        parts = read_rds(path)
        try:
            return cls._around(lab_models.from_r_list(parts, ignore))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


@dataclass(eq=False, repr=False)
class NetRegressor(RegressorMixin, NetEstimator, CommonSettings):
    """A fully connected network that predicts one or several numbers, learned by squared error.

    Each target is standardised inside the model, so the costs are in its variances. Predictions
    are in its own units.

    Parameters
    ----------
    hidden_layer_sizes : int, sequence of int or "auto"
        The units in each hidden layer; ``()`` is a linear model. "auto" is one layer of 100 units,
        or of 32 for a small or very wide table.
    activation : str or sequence of str, default "relu"
        "relu", "leaky_relu", "tanh", "logistic" or "identity"; or one for each layer.
    solver : "auto", "adam", "sgd", "lbfgs", "bfgs" or "nlminb"
        "auto" goes by the size of the data. `NetClassifier` says what "auto" chooses, here and
        in the other parameters.
    alpha : float or "auto"
        The strength of the L2 penalty. "auto" chooses it on held-out rows.
    keep_prob : float or sequence of float, default 1
        The chance that dropout keeps a hidden unit in training.
    init : "auto", "he", "xavier", "gaussian" or array-like
        The rule for the starting weights, or a flat vector of them.
    batch_size : int, "full" or "auto"
        The rows in a batch.
    learning_rate_init : float or "auto"
        A number is a constant rate.
    momentum, nesterovs_momentum : float and bool, default 0.9 and True
        For "sgd".
    beta_1, beta_2, epsilon : float, default 0.9, 0.999 and 1e-8
        For "adam".
    shuffle : bool, default True
        Whether each epoch takes the rows in a new order.
    max_iter : int or "auto"
        Epochs, or iterations of a quasi-Newton solver.
    early_stopping : bool, default False
        Stop once the validation cost no longer falls, and restore the best weights.
    validation_fraction : float, optional
        The share of rows to hold out. By default it is 0.1 with `early_stopping`, and else none.
    n_iter_no_change, tol : int and float, default 10 and 1e-4
        How many epochs early stopping waits, and the least fall in cost that counts.
    standardize : bool or "auto"
        Whether to centre and scale the inputs. "auto" does not magnify factors or rare columns.
    formula : str, optional
        A one-sided R formula, such as ``"~ a * b + log(c)"``, over a table's columns.
    random_state : int, RandomState or Generator, optional
        The same one gives the same model.
    verbose : bool, default False
        Show a progress bar.

    Attributes
    ----------
    model_ : Model
        All that was learned, which is what `save` stores. The other attributes that end in an
        underscore, such as `alpha_`, `coefs_` and `history_`, are views of it.

    Examples
    --------
    >>> from rnnport import r
    >>> iris = r.data("iris")
    >>> X, y = iris.drop(columns="Petal.Length"), iris["Petal.Length"]
    >>> NetRegressor(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    _task = "regression"
    score = NetEstimator.score

    @available_if(_uses_descent)
    def partial_fit(
        self,
        X: RowsLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        n_samples: int | None = None,
    ) -> Self:
        """Train for one epoch more. The first call fixes the scaling, filling and levels.

        Parameters
        ----------
        X, y, sample_weight, n_samples
            As for `NetClassifier.partial_fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> NetRegressor().partial_fit([[1], [9]], [2, 18]).partial_fit([[5]], [10]).n_iter_
        2
        """
        return self._partial_fit(X, y, None, sample_weight, n_samples)
