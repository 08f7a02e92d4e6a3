"""rnnport lab"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import click
lazy import pandas as pd

from rnnport.cli.options import columns_option, reading_options
from rnnport.cli.report import confusion_table, counted, show, some
lazy from rnnport import r
lazy from rnnport.lab.experiment import EXAMPLES, Experiment
lazy from rnnport.r.datasets.libraries import BUNDLED
lazy from rnnport.r.factors import as_factor
lazy from rnnport.r.text import number_text
lazy from rnnport.tables.columns import read_column, read_frame
lazy from rnnport.tables.options import Options
lazy from rnnport.tables.table import open_table
lazy from rnnport.tables.training_set import Choices, read_target, useless


@click.command(context_settings={"show_default": True})
@click.argument("dataset", required=False)
@click.option("--target", metavar="COLUMN", help="The column of classes.")
@columns_option("--drop", "A column to leave out")
@click.option("--seed", type=int, default=1, help="As in set.seed().")
@click.option("--hidden", type=click.IntRange(1, 100_000), default=10, help="Hidden units.")
@click.option("--lambda", "lambda_", type=click.FloatRange(0), default=1.0, help="The penalty.")
@click.option("--iterations", "--maxit", type=click.IntRange(1), default=100, help="Their limit.")
@click.option(
    "--optimizer",
    "--optimiser",
    type=click.Choice(["optim", "nlminb", "both"]),
    help="[default: optim]",
)
@click.option("--standardize", "--standardise", is_flag=True, help="Centre and scale the features.")
@reading_options
def command(
    dataset: str | None,
    target: str | None,
    drop: Sequence[str],
    seed: int,
    hidden: int,
    lambda_: float,
    iterations: int,
    optimizer: str | None,
    standardize: bool,
    reading: Options,
) -> None:
    """Run the R lab from start to end, and print R's numbers.

    With no DATASET it runs the lab's two examples, BreastCancer and iris. DATASET is
    package::name or a file.

    \b
    Examples:
      rnnport lab
      rnnport lab MASS::biopsy --target class --drop ID
    """
    if dataset is None:
        if target or drop:
            raise click.UsageError("--target and --drop need a DATASET.")
        reading = replace(reading, lib_loc=[str(BUNDLED)])
    for k, source in enumerate([dataset] if dataset else EXAMPLES):
        if k > 0:
            show("")
        if dataset is None:
            show(f"== {source} ==")
        optimizers: Sequence[str] = ["optim"]
        example = EXAMPLES.get(source.rpartition("::")[2])
        if example:
            frame, y = _read(source, target or example.target, drop or example.drop, reading)
            optimizers = example.optimizers
        else:
            frame, y = _read(source, target, drop, reading)
        if optimizer:
            optimizers = ["optim", "nlminb"] if optimizer == "both" else [optimizer]
        experiment = _prepare(frame, y, seed, hidden, standardize)
        _report(experiment, optimizers, lambda_, iterations)


def _read(
    source: str, target: str | None, drop: Sequence[str], reading: Options
) -> tuple[pd.DataFrame, str]:
    """The columns that are not dropped, and the target's exact name."""
    with open_table(source, reading, [target] if target else []) as table:
        part = table.whole()
        names = table.names
    if target is None:
        raise click.UsageError(f"give --target, one of the columns {some(names.columns, 20)}.")
    at = names.find(target)
    dropped = names.listed(drop)
    if at in dropped:
        raise ValueError(f"the target {target!r} cannot be dropped")
    y, task, reason = read_target(part, at, Choices(case="keep"))
    if task == "regression" and (y.nunique() > max(10, y.count() / 2) or y.mod(1).nunique() > 10):
        raise ValueError(f"the lab needs classes for its target, but {reason}")
    # A column without a name holds write.csv's row names. R reads a code such as 007 as a number.
    used = [k for k, name in enumerate(names.columns) if name and k not in dropped]
    frame = read_frame(part, used, [at], partial(read_column, codes=False))
    frame.attrs = getattr(table.source, "attrs", {})  # those of a frame from R
    for note in table.notes:
        show(f"Note: {note}", err=True)
    return frame, names.columns[at]


def _prepare(
    frame: pd.DataFrame, target: str, seed: int, hidden: int, standardize: bool
) -> Experiment:
    complete = frame[r.complete_cases(frame)]
    show(f"{counted(len(frame), 'row')}, {len(frame) - len(complete)} dropped for missing values")
    single = []
    for name, column in complete.drop(columns=target).items():
        if column.dtype.kind == "O" and len(as_factor(column).categories) == 1:
            single.append(name)
            show(f"{name} has one level, which R's model.matrix refuses, so it is left out")
        elif useless(column) in ("an identifier", "row numbers"):
            show(
                f"Note: {name} looks like an identifier; leave it out with --drop {name}", err=True
            )
    experiment = Experiment.prepare(frame, target, single, seed, hidden)
    if standardize:
        experiment.standardize()
        return experiment
    large = experiment.badly_scaled()
    if large:
        show(
            f"Note: the features are badly scaled ({some(large)}), so the network learns poorly "
            "and even R's result varies by machine; try --standardize",
            err=True,
        )
    return experiment


def _report(
    experiment: Experiment, optimizers: Sequence[str], lambda_: float, iterations: int
) -> None:
    m, n_input = experiment.X.shape
    classes = experiment.classes
    sets = {"train": experiment.train, "test": experiment.test}
    show(
        f"X is {m} x {n_input}: {len(sets['train'])} rows to train on, {len(sets['test'])} to test"
    )
    show(f"Layers: {n_input} inputs, {experiment.n_hidden} hidden units, {len(classes)} classes")
    for optimizer in optimizers:
        fit = experiment.fit(optimizer, lambda_=lambda_, iterations=iterations)
        show(f"\n{optimizer}\n  cost            {number_text(fit.cost, 7)}")
        for name, rows in sets.items():
            accuracy = (fit.predicted[rows] == experiment.y[rows]).mean() * 100
            show(f"  {name + ' accuracy':16}{number_text(accuracy, 7)}")
    numbers = range(1, len(classes) + 1)
    for name, rows in sets.items():
        actual = r.factor(experiment.y[rows], numbers)
        predicted = r.factor(fit.predicted[rows], numbers)
        counts = r.table(actual, predicted)
        show(f"\nConfusion matrix, {name} ({optimizer})")
        show(confusion_table(classes, counts.to_numpy().tolist()))
