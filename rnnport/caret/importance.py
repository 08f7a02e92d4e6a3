"""``varImp``: how much each input matters, judged by the fitted weights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.caret.model import CaretModel
from rnnport.checks import flag
from rnnport.r.random import SHARED, Stream
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.printing import table_lines

MOST_SHOWN = 20
DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class VariableImportance:
    """What `varImp` returns for a result of `train`.

    Printing it shows the 20 most important inputs. As in R, ``print`` orders tied inputs at
    random, and so moves the random stream if there are any.

    Attributes
    ----------
    importance : DataFrame
        A row for each input, with the column "Overall". An nnet of several classes also has a
        column for each class; as in R, they are all equal.
    model : str
        The method's name.

    Examples
    --------
    >>> from rnnport import caret, r
    >>> once = caret.trainControl("none")
    >>> fit = caret.train("Species ~ .", r.data("iris"), "multinom", trControl=once, trace=False)
    >>> varImp(fit).importance["Overall"].idxmax()
    'Petal.Length'
    """

    importance: pd.DataFrame
    model: str

    def __str__(self) -> str:
        return self._text(SHARED)

    def __repr__(self) -> str:
        return self._text(SHARED.copy())  # a debugger's look must not change what is drawn next

    def _text(self, rng: Stream) -> str:
        overall = self.importance["Overall"]
        tie_breakers = np.zeros(len(overall))
        is_tied = overall.duplicated(keep=False).to_numpy()
        tie_breakers[is_tied] = rng.runif(int(is_tied.sum()))
        shown = self.importance.iloc[np.lexsort((tie_breakers, -overall))[:MOST_SHOWN]]
        notes = []
        if shown.shape[1] > 1:
            notes.append("  variables are sorted by maximum importance across the classes")
        if len(overall) > MOST_SHOWN:
            count = f"only {MOST_SHOWN} most important variables shown (out of {len(overall)})"
            notes += [f"  {count}", ""]
        return "\n".join(
            [f"{self.model} variable importance", "", *notes, *table_lines(shown, DIGITS)]
        )


def varImp(
    object: CaretModel | NnetFit, useModel: bool = True, nonpara: bool = True, scale: bool = True
) -> VariableImportance | pd.DataFrame:
    """Rate each input of an nnet or multinom by its weights.

    For nnet this is Garson's measure: each input's share of a hidden unit's absolute weights,
    summed over the units, in percent. For multinom it is the sum of the absolute coefficients.
    Both depend on the inputs' scales.

    Parameters
    ----------
    object : Train, NnetFit or MultinomFit
        A result of `train` with the method "nnet" or "multinom", or a fit itself.
    useModel : bool
        Must be True. R's other measure ignores the model.
    nonpara : bool
        Without effect, as in R when the model is used.
    scale : bool
        Rescale the measures for a result of `train` to run from 0 to 100.

    Returns
    -------
    VariableImportance or DataFrame
        For a fit itself, only the table.

    Examples
    --------
    >>> from rnnport import multinom, r
    >>> varImp(multinom("Species ~ Petal.Width", r.data("iris"), decay=1, trace=False)).round(1)
                 Overall
    Petal.Width      4.6
    """
    fit = object.finalModel if isinstance(object, CaretModel) else object
    if not isinstance(fit, NnetFit) or not flag(useModel, "useModel"):
        raise NotImplementedError(
            "varImp reads the weights of an nnet or multinom; for other models, R gives a measure "
            "that ignores the model. Try scikit-learn's permutation_importance on to_sklearn()"
        )
    table = _of_multinom(fit) if isinstance(fit, MultinomFit) else _of_nnet(fit)
    if not isinstance(object, CaretModel):
        return table
    if not isinstance(fit, MultinomFit) and fit.encoding and len(fit.encoding.inputs) == len(table):
        table.index = pd.Index(fit.encoding.inputs)  # without backticks
    if flag(scale, "scale"):
        table -= table.min(axis=None)
        table = table / table.max(axis=None) * 100
    return VariableImportance(table, object.method)


def _of_multinom(fit: MultinomFit) -> pd.DataFrame:
    sizes = np.abs(np.atleast_2d(fit.coef())).sum(axis=0)
    return pd.DataFrame({"Overall": sizes}, fit.vcoefnames).drop("(Intercept)", errors="ignore")


def _of_nnet(fit: NnetFit) -> pd.DataFrame:
    if fit.wiring.skip:
        raise NotImplementedError("Garson's measure is not defined for an nnet with skip=True")
    hidden, _ = fit.wiring.layers(fit.wts)
    sizes = np.abs(hidden[:, 1:])
    shares = (sizes / sizes.sum(axis=1, keepdims=True)).sum(axis=0)
    outputs = list(fit.output_names or range(1, fit.n[2] + 1)) if fit.n[2] > 1 else []
    columns = dict.fromkeys(["Overall", *outputs], shares / shares.sum() * 100)
    return pd.DataFrame(columns, fit.coefnames or fit.input_names)
