"""The estimators' settings as options, with the estimators' own defaults."""

from collections.abc import Callable
from typing import Any

import click

from rnnport.cli.options import Command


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


def _batch(_: object, __: object, text: str | None) -> object:
    return int(text) if text and text.isdecimal() else text


def _class_weight(_: object, __: object, text: str | None) -> object:
    if text is None or text == "balanced":
        return text
    try:
        return {k.strip(): float(v) for k, v in (item.rsplit("=", 1) for item in text.split(","))}
    except ValueError:
        raise click.BadParameter(f"give 'balanced' or CLASS=WEIGHT,...; got {text!r}") from None


def _option(flags: str, name: str, text: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(*flags.split(), name, help=text, default=None, **settings)


_SOLVERS = click.Choice(["auto", "adam", "sgd", "lbfgs", "bfgs", "nlminb"])
_OPTIONS = [
    _option(
        "--hidden --hidden-layer-sizes",
        "hidden_layer_sizes",
        "Units in each hidden layer, such as 64,32.",
        callback=_list_of(int, scalar=False),
    ),
    _option(
        "--activation",
        "activation",
        "relu, leaky_relu, tanh or logistic; or one for each layer.",
        callback=_list_of(str),
    ),
    _option(
        "--output",
        "output",
        "The last layer, for classes.",
        type=click.Choice(["softmax", "logistic"]),
    ),
    _option("--solver", "solver", "auto goes by the data's size.", type=_SOLVERS),
    _option(
        "--alpha --lambda", "alpha", "The L2 penalty; by default it is searched for.", type=float
    ),
    _option(
        "--keep-prob",
        "keep_prob",
        "Dropout's chance of keeping a unit; or one for each layer.",
        callback=_list_of(float),
    ),
    _option("--init", "init", "Starting weights.", type=click.Choice(["he", "xavier", "gaussian"])),
    _option("--batch-size", "batch_size", "Rows in a batch, or 'full'.", callback=_batch),
    _option("--learning-rate", "learning_rate_init", "For adam and sgd.", type=float),
    _option("--momentum", "momentum", "For sgd.", type=float),
    _option("--nesterov/--no-nesterov", "nesterovs_momentum", "For sgd."),
    _option("--beta-1", "beta_1", "For adam.", type=float),
    _option("--beta-2", "beta_2", "For adam.", type=float),
    _option("--epsilon", "epsilon", "For adam.", type=float),
    _option("--shuffle/--no-shuffle", "shuffle", "Shuffle the batches."),
    _option("--max-iter --epochs", "max_iter", "Epochs or iterations.", type=int),
    _option("--early-stopping", "early_stopping", "Keep the best epoch's weights.", is_flag=True),
    _option("--validation-fraction", "validation_fraction", "Of the training rows.", type=float),
    _option("--patience", "n_iter_no_change", "Epochs to wait before stopping.", type=int),
    _option("--tol", "tol", "The least fall in cost that counts.", type=float),
    _option(
        "--class-weight", "class_weight", "balanced, or CLASS=WEIGHT,...", callback=_class_weight
    ),
    _option("--standardize/--no-standardize", "standardize", "Centre and scale the features."),
]


def model_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
