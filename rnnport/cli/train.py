"""rnnport train"""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

import click
from click.core import ParameterSource

from rnnport.cli.model_options import model_options
from rnnport.cli.options import FILE, columns_option, grouped, reading_options
from rnnport.cli.outputs import check_output
from rnnport.cli.report import show
lazy from rnnport import plots
lazy from rnnport.cli import train_report
lazy from rnnport.estimators import storage
lazy from rnnport.estimators.assessment import Assessor
lazy from rnnport.estimators.settings import Settings
lazy from rnnport.plots.held_out import plot_report
lazy from rnnport.tables.options import Options
lazy from rnnport.tables.training_set import Choices, read_training_set

INTERRUPTED = 130


@click.command(short_help="Train a network on a table, and save it.")
@click.argument("source", metavar="DATA")
@click.option("--target", metavar="COLUMN", help="The column to predict: classes or numbers.")
@click.option("--formula", "r_formula", help="An R formula instead, such as 'sp ~ sex * log(FL)'.")
@click.option("--out", type=FILE, required=True, metavar="MODEL", help="Where to save the model.")
@click.option("--plot", type=FILE, help="Draw the held-out results in a PNG, PDF or SVG.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option(
    "--test-size",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.2,
    show_default=True,
    help="The share of rows held out for the score. 0 trains on all, and gives none.",
)
@click.option(
    "--cv",
    type=click.IntRange(2),
    metavar="K",
    help="Score by K-fold cross-validation instead, and save a model of all rows.",
)
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True, help="For all draws.")
@grouped(
    "choices",
    "rnnport.tables.training_set:Choices",
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="By default, regression for a measurement.",
    ),
    columns_option("--drop", "A column to leave out"),
    columns_option("--keep", "A column to use though it looks like an identifier"),
    columns_option("--factor", "A column to read as categories"),
    click.option("--case", type=click.Choice(["merge", "keep"]), help="For levels like Yes, yes."),
)
@model_options
@reading_options
def command(
    source: str,
    target: str | None,
    r_formula: str | None,
    out: Path,
    plot: Path | None,
    as_json: bool,
    test_size: float,
    cv: int | None,
    seed: int,
    choices: Choices,
    settings: Settings,
    reading: Options,
) -> None:
    """Train a network on a table, judge it on held-out rows, and save it.

    DATA is a CSV, TSV, xlsx, RDS or RData file, or package::name.

    \b
    Example:
      rnnport train iris --target Species --out iris.model --plot iris.png
    """
    if (target is None) == (r_formula is None):
        raise click.UsageError("give one of --target and --formula.")
    context = click.get_current_context()
    if cv and context.get_parameter_source("test_size") != ParameterSource.DEFAULT:
        raise click.UsageError("give --cv or --test-size, not both.")
    check_output(out, source, *reading.lib_loc, holds="model")
    if plot:
        plots.picture_format(plot)
        check_output(plot, source, out, *reading.lib_loc, holds="picture")

    data = read_training_set(source, reading, target, r_formula, choices)
    for note in data.notes:
        show(f"Note: {note}", err=True)
    settings = replace(settings, formula=data.formula, random_state=seed)
    assessor = Assessor(replace(settings, verbose=sys.stderr.isatty()), data.X, data.y, data.task)
    split = assessor.hold_out(0 if cv else test_size)
    folds = assessor.folds(cv) if cv else []
    model = assessor.fit(split, watch=bool(plot))
    storage.write(replace(model, settings=settings, reading=asdict(data.reading)), out)

    assessment = None
    interrupted = model.run.interrupted
    try:
        if not interrupted and (folds or len(split.test)):
            assessment = assessor.assess(folds) if folds else assessor.assess([split], model)
    except KeyboardInterrupt:
        interrupted = True
    except ValueError as error:
        raise ValueError(f"the model is saved, but a fit to assess it failed: {error}") from None
    report = train_report.TrainingReport(data, model, len(split.train), assessment, out)
    if as_json:
        click.echo(json.dumps(report.as_json(), indent=2))
    else:
        show("\n".join(report.lines()))
    if plot and model.run.history:  # Ctrl-C may have come before the first step
        figure = plot_report(model, assessment) if assessment else plots.plot_history(model)
        plots.save_figure(figure, plot)
    if interrupted:
        raise SystemExit(INTERRUPTED)
