"""rnnport train"""

import json
import sys
from pathlib import Path
from typing import Any

import click

from rnnport.cli.model_options import model_options
from rnnport.cli.options import check_output, columns_option, listed_columns, reading_options
from rnnport.cli.report import confusion_table, counted, show, some

FILE = click.Path(path_type=Path)


@click.command()
@click.argument("source", metavar="DATA")
@click.option("--target", metavar="COLUMN", help="The column of classes.")
@click.option("--formula", help="An R formula instead, such as 'sp ~ sex * log(FL)'.")
@click.option("--out", type=FILE, required=True, metavar="MODEL", help="Where to save the model.")
@click.option("--plot", type=FILE, help="Draw the curves and the matrix in a PNG, PDF or SVG.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option(
    "--test-size",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.2,
    show_default=True,
    help="The share of rows held out for the score. 0 trains on all, and gives none.",
)
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True, help="For all draws.")
@columns_option("--drop", "A column to leave out")
@columns_option("--keep", "A column to use though it looks like an identifier")
@columns_option("--factor", "A column to read as categories")
@click.option("--case", type=click.Choice(["merge", "keep"]), help="For levels like Yes and yes.")
@model_options
@reading_options
def command(source: str, out: Path, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Train a network on a table, score it on held-out rows, and save it.

    DATA is a CSV, TSV, xlsx, RDS or RData file, or package::name.

    \b
    Example:
      rnnport train iris --target Species --out iris.model --plot iris.png
    """
    target, formula = options.pop("target"), options.pop("formula")
    if (target is None) == (formula is None):
        raise click.UsageError("give one of --target and --formula.")
    check_output(out, source)
    check_output(plot, source, out)
    if plot:
        from rnnport import plots

        plots.picture_format(plot)
    reading, test_size, seed = (options.pop(name) for name in ("reading", "test_size", "seed"))
    choices = {name: options.pop(name) for name in ("drop", "keep", "factor", "case")}
    data, formula, notes = _read(source, target, formula, choices, reading)

    from rnnport.estimators import NetClassifier
    from rnnport.estimators.holdout import fit_and_score

    settings = {name: value for name, value in options.items() if value is not None}
    model = NetClassifier(
        **settings, formula=formula, random_state=seed, verbose=sys.stderr.isatty()
    )
    score = fit_and_score(model, data.X, data.y, test_size)
    model.set_params(verbose=False).save(out)
    report = _report(data, model, score) | {"notes": notes, "model": str(out)}
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _print(report)
    if plot:
        figure = plots.plot_report(model, *score.labels) if score else plots.plot_history(model)
        plots.save_figure(figure, plot)
    if model.interrupted_:
        raise SystemExit(130)


def _read(
    source: str, target: str | None, formula: str | None, choices: dict[str, Any], reading: Any
) -> tuple[Any, str, list[str]]:
    from rnnport.tables.formulas import formula_set, mentioned
    from rnnport.tables.table import open_table
    from rnnport.tables.training_set import Choices, training_set

    with open_table(source, reading, [target] if target else mentioned(formula or "")) as table:
        part = table.whole()
    lists = {k: listed_columns(choices[k], table.names.columns) for k in ("drop", "keep", "factor")}
    chosen = Choices(**lists, case=choices["case"])
    if formula is not None:
        return *formula_set(part, formula, chosen), table.notes
    return training_set(part, target or "", chosen), "~ .", table.notes


def _report(data: Any, model: Any, score: Any) -> dict[str, Any]:
    n_test = len(score.labels[0]) if score else 0
    return {
        "target": data.target,
        "classes": model.classes_.tolist(),
        "rows": data.n_rows,
        "rows_dropped": data.n_rows - len(data.y),
        "missing": data.missing,
        "classes_dropped": data.lost_classes,
        "rows_train": len(data.y) - n_test,
        "rows_test": n_test,
        "columns": list(model.encoding_.inputs),
        "columns_left_out": data.left_out,
        "layers": model.network_.sizes,
        "solver": model.solver_,
        "iterations": model.n_iter_,
        "accuracy": score and score.accuracy,
        "baseline_accuracy": score and score.baseline,
        "baseline_class": score and score.majority,
        "confusion_matrix": score and score.confusion,
    }


def _print(report: dict[str, Any]) -> None:
    for note in report["notes"]:
        show(f"Note: {note}", err=True)
    gaps = some([f"{name}: {n}" for name, n in report["missing"].items()])
    show(
        f"Rows: {report['rows']} read, {report['rows_dropped']} dropped for missing values"
        f"{gaps and f' ({gaps})'}, {report['rows_train']} trained on, "
        f"{report['rows_test']} held out"
    )
    if report["classes_dropped"]:
        show(f"Classes with no complete row, so never predicted: {some(report['classes_dropped'])}")
    show(f"Columns used: {some(report['columns'], 20)}")
    reasons: dict[str, list[str]] = {}
    for name, reason in report["columns_left_out"].items():
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        show(f"Left out: {some(names, 20)} ({reason})")
    layers = "-".join(map(str, report["layers"]))
    show(f"Network: {layers}, {counted(report['iterations'], 'iteration')} of {report['solver']}")
    if report["accuracy"] is not None:
        show(f"\nHeld-out accuracy: {report['accuracy']:.1%}")
        show(f"Baseline: {report['baseline_accuracy']:.1%} (always {report['baseline_class']!r})\n")
        show(confusion_table(report["classes"], report["confusion_matrix"]))
    show(f"\nSaved the model to {report['model']}")
