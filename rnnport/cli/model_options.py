"""The estimators' settings as options, with the estimators' own defaults."""

from collections.abc import Callable

import click
from click import option

from rnnport.cli.options import grouped


def _list_of(convert: Callable[[str], object], scalar: bool = True) -> Callable[..., object]:
    def parse(_: object, __: object, text: str | None) -> object:
        if text in (None, "auto"):
            return None
        try:
            items = tuple(convert(item) for item in text.replace(",", " ").split())
        except ValueError:
            raise click.BadParameter(f"give numbers separated by commas; got {text!r}") from None
        return items[0] if scalar and len(items) == 1 else items

    return parse


def _alpha(_: object, __: object, text: str | None) -> object:
    return None if text in (None, "auto") else click.FLOAT(text)


def _batch(_: object, __: object, text: str | None) -> object:
    return int(text) if text and text.isdecimal() else text


def _class_weight(_: object, __: object, text: str | None) -> object:
    if text is None or text == "balanced":
        return text
    try:
        return {k.strip(): float(v) for k, v in (item.rsplit("=", 1) for item in text.split(","))}
    except ValueError:
        raise click.BadParameter(f"give 'balanced' or CLASS=WEIGHT,...; got {text!r}") from None


_SOLVERS = click.Choice(["auto", "adam", "sgd", "lbfgs", "bfgs", "nlminb"])

# Each option has the name of a field of Settings. One that is not given is None.
model_options = grouped(
    "settings",
    "rnnport.estimators.settings:Settings",
    option(
        "--hidden",
        "--hidden-layer-sizes",
        "hidden_layer_sizes",
        callback=_list_of(int, scalar=False),
        help="Units in each hidden layer, such as 64,32.",
    ),
    option(
        "--activation",
        callback=_list_of(str),
        help="Such as relu, tanh or logistic; or one for each layer.",
    ),
    option("--output", type=click.Choice(["softmax", "logistic"]), help="For classes."),
    option("--solver", type=_SOLVERS, help="auto goes by the data's size."),
    option("--alpha", "--lambda", callback=_alpha, help="The L2 penalty; auto searches."),
    option(
        "--keep-prob",
        callback=_list_of(float),
        help="Dropout's chance of keeping a unit; or one for each layer.",
    ),
    option("--init", type=click.Choice(["he", "xavier", "gaussian"]), help="Starting weights."),
    option("--batch-size", callback=_batch, help="Rows in a batch, or 'full'."),
    option("--learning-rate", "learning_rate_init", type=float, help="For adam and sgd."),
    option("--momentum", type=float, help="For sgd."),
    option("--nesterov/--no-nesterov", "nesterovs_momentum", default=None, help="For sgd."),
    option("--beta-1", type=float, help="For adam."),
    option("--beta-2", type=float, help="For adam."),
    option("--epsilon", type=float, help="For adam."),
    option("--shuffle/--no-shuffle", default=None, help="Shuffle the batches."),
    option("--max-iter", "--epochs", type=int, help="Epochs or iterations."),
    option("--early-stopping", is_flag=True, help="Keep the best epoch's weights."),
    option("--validation-fraction", type=float, help="Of the training rows."),
    option("--patience", "n_iter_no_change", type=int, help="Epochs to wait before stopping."),
    option("--tol", type=float, help="The least fall in cost that counts."),
    option("--class-weight", callback=_class_weight, help="balanced, or CLASS=WEIGHT,..."),
    option("--standardize/--no-standardize", default=None, help="Centre and scale the features."),
)
