"""NetClassifier's public face."""

import os
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rnnport.arrays import Array
from rnnport.estimators import features, fitting, lab_models, settings, storage
from rnnport.lab import arguments
from rnnport.net.inference import Predictor
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS, best_class, probabilities
from rnnport.net.rows import Scaling

PathLike = str | os.PathLike[str]


def _can_step(model: "NetClassifier") -> bool:
    if model.solver not in ("auto", *settings.GRADIENT_SOLVERS):
        raise AttributeError(f"partial_fit needs the solver 'adam' or 'sgd'; got {model.solver!r}")
    return True


class NetClassifier(ClassifierMixin, BaseEstimator):
    """A fully connected network of any depth, with dropout and L2.

    Parameters
    ----------
    hidden_layer_sizes : the units in each hidden layer.
    activation : "relu", "leaky_relu", "tanh", "logistic" or "identity"; or one for each layer.
    output : "softmax", or "logistic" for the lab's independent sigmoids.
    solver : "adam", "sgd", R's "bfgs" or "nlminb", or SciPy's "lbfgs". "auto" goes by size.
    alpha : the lab's lambda. The penalty is alpha / (2 m) times the squared non-bias weights.
        "auto" is 2, and less in proportion below 100 rows.
    keep_prob : the chance that dropout keeps a hidden unit; or one for each layer.
    init : "he", "xavier" (the lab's), "gaussian", "auto", or a flat vector of starting weights.
    batch_size : rows in a batch, "full", or "auto" for 200.
    max_iter : epochs, or iterations of a quasi-Newton solver.
    early_stopping : stop once the validation cost has not fallen by `tol` for `n_iter_no_change`
        epochs, and restore the best weights.
    validation_fraction : the share of rows to hold out. None is 0.1 if stopping early, else none.
    class_weight : None, "balanced", or a dict from class to weight.
    standardize : centre and scale the features by the training rows.
    formula : a one-sided R formula, such as "~ a * b + log(c)", over a DataFrame's columns.

    The others are as in scikit-learn's MLPClassifier.

    Examples
    --------
    >>> from rnnport import r
    >>> iris = r.data("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> NetClassifier(random_state=0).fit(X, y).predict(X[:1]).tolist()
    ['setosa']
    """

    def __init__(
        self,
        hidden_layer_sizes: Any = (100,),
        activation: Any = "relu",
        *,
        output: str = "softmax",
        solver: str = "auto",
        alpha: float | str = "auto",
        keep_prob: Any = 1.0,
        init: Any = "auto",
        batch_size: int | str | None = "auto",
        learning_rate_init: float = settings.DEFAULT_RATE,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        shuffle: bool = True,
        max_iter: int = 200,
        early_stopping: bool = False,
        validation_fraction: float | None = None,
        n_iter_no_change: int = 10,
        tol: float = 1e-4,
        class_weight: Any = None,
        standardize: bool = True,
        formula: str | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.output = output
        self.solver = solver
        self.alpha = alpha
        self.keep_prob = keep_prob
        self.init = init
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.shuffle = shuffle
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.class_weight = class_weight
        self.standardize = standardize
        self.formula = formula
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation_data: Any = None) -> Self:
        """Train from fresh weights. `validation_data` is a pair (X, y)."""
        with fitting.all_or_nothing(self):
            fitting.fit(self, X, y, sample_weight, validation_data)
        return self

    @available_if(_can_step)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Train for one epoch more. The first call needs `classes`, and fixes the scaling."""
        with fitting.all_or_nothing(self):
            fitting.partial_fit(self, X, y, classes, sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        """The label of each row: the class with the largest logit."""
        return self._apply(X, lambda logits: self.classes_[best_class(logits)])

    def predict_proba(self, X: Any) -> Array:
        """A probability for each of `classes_`. Independent sigmoids are scaled to sum to 1."""
        return self._apply(X, lambda z: probabilities(self._log_scores(z)))

    def decision_function(self, X: Any) -> Array:
        """The logits or, for two classes, the log-odds of the second."""

        def decide(logits: Array) -> Array:
            return (
                logits.copy() if logits.shape[1] != 2 else np.diff(self._log_scores(logits))[:, 0]
            )

        return self._apply(X, decide)

    def _log_scores(self, logits: Array) -> Array:
        return OUTPUTS[self.network_.output].log_scores(logits)

    def _apply(self, X: Any, answer: Callable[[Array], Array]) -> Array:
        if "_predictor" not in self.__dict__:
            check_is_fitted(self, "_predictor")
        return features.apply(self, self._predictor, X, answer)

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's (inputs, units) weights, on standardised features: views of `theta_`."""
        return [matrix[1:] for matrix in self.network_.matrices(self.theta_)]

    @property
    def intercepts_(self) -> list[Array]:
        return [matrix[0] for matrix in self.network_.matrices(self.theta_)]

    @property
    def loss_curve_(self) -> list[float]:
        return self.history_.get("cost", [])

    @property
    def loss_(self) -> float:
        """The training cost in the epoch whose weights were kept."""
        return self.loss_curve_[(self.best_iteration_ or 0) - 1] if self.loss_curve_ else np.nan

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_) - (self.solver_ == "nlminb")

    def save(self, path: PathLike) -> None:
        """Write the model to one file, whole or not at all, without pickle."""
        check_is_fitted(self)
        storage.write(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return storage.read(cls, path)

    def to_rds(self, path: PathLike) -> None:
        """Write list(theta.h, theta.out, classes, columns) for the lab's R predict."""
        from rnnport.r.files import write_rds

        check_is_fitted(self)
        write_rds(lab_models.as_r_list(self), path)

    @classmethod
    def from_weights(cls, theta_h: Any, theta_out: Any, classes: Any = None) -> Self:
        """A fitted model from the lab's two matrices. The classes default to 1, 2, ..."""
        network, theta = arguments.layer_weights(theta_h, theta_out)
        n_class = network.sizes[-1]
        labels = np.arange(1, n_class + 1) if classes is None else np.array(classes)
        if labels.shape != (n_class,) or len(set(labels)) != n_class:
            raise ValueError(f"theta_out calls for {n_class} different classes; got {labels}")
        model = cls(network.sizes[1:2], "logistic", output="logistic", standardize=False)
        model._adopt(network, theta, labels, None)
        return model

    @classmethod
    def from_rds(cls, path: PathLike) -> Self:
        """A fitted model from R's saveRDS(list(theta.h = , theta.out = , classes = ), path)."""
        from rnnport.r.files import read_rds

        parts = read_rds(path)
        if not isinstance(parts, dict) or not {"theta.h", "theta.out"} <= parts.keys():
            raise ValueError(f"{path} must hold a list with theta.h, theta.out and classes")
        model = cls.from_weights(parts["theta.h"], parts["theta.out"], parts.get("classes"))
        if "columns" in parts:
            model.feature_names_in_ = np.array(parts["columns"], object)
        return model

    def _adopt(
        self, network: Network, theta: Array, classes: Array, scaling: Scaling | None
    ) -> None:
        """Become fitted, with weights from elsewhere."""
        self.network_, self.theta_, self.classes_, self.scaling_ = network, theta, classes, scaling
        self.n_features_in_, self.encoding_ = network.sizes[0], None
        self.history_: dict[str, list[float]] = {}
        self.solver_, self.best_iteration_, self.interrupted_ = None, None, False
        self._predictor = Predictor(network, theta, scaling)
        self._state = None
        self._parts: dict[str, float] = {}
        self._rng = settings.generator(self.random_state or 0)
