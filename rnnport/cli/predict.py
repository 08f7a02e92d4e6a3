"""rnnport predict"""

import sys
from collections import Counter
from pathlib import Path

import click

from rnnport.cli import Failure
from rnnport.cli.options import FILE, raw_option, reading_options
from rnnport.cli.outputs import check_output, csv_output
from rnnport.cli.report import counted, show
lazy from rnnport.cli.scoring import open_scorer
lazy from rnnport.r.formula import Fault
lazy from rnnport.tables.options import Options
lazy from rnnport.tables.writing import csv_bytes

FAULTS_ON_A_TERMINAL = 20


@click.command()
@click.argument("model", metavar="MODEL", type=FILE)
@click.argument("source", metavar="DATA")
@click.option("--out", type=FILE, help="A file, instead of standard output.")
@click.option("--proba", "--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--fit", metavar="NAME", help="Which model, if MODEL is an RData file with several.")
@raw_option
@reading_options
def command(
    model: Path,
    source: str,
    out: Path | None,
    proba: bool,
    fit: str | None,
    raw: bool,
    reading: Options,
) -> None:
    """Predict a class or a number for each row of a table, as CSV.

    MODEL was saved by rnnport, or by R: an nnet, multinom, neuralnet or caret fit in an RDS or
    RData file. Columns are matched by name, and every row keeps its place. What was filled in or
    could not be read is reported on standard error.

    \b
    Examples:
      rnnport predict iris.model new.csv --proba --out classes.csv
      rnnport predict fit.rds new.csv
    """
    check_output(out, source, model, *reading.lib_loc)

    n_rows = n_unscored = n_faults = 0
    filled = Counter[str]()
    with (
        open_scorer(model, fit, proba, source, reading) as (scorer, table),
        csv_output(out) as write,
    ):
        numeric = [table.names.find(name) for name, k in scorer.kinds.items() if k == "number"]
        for part in table.parts(numeric):
            scored = scorer.score(part, n_rows)
            write(csv_bytes(scored.answers, header=n_rows == 0, raw=raw))
            lines = [_described(fault, n_rows, part.lines) for fault in scored.faults]
            room = max(0, FAULTS_ON_A_TERMINAL - n_faults) if sys.stderr.isatty() else None
            if lines[:room]:
                show("\n".join(lines[:room]), err=True)
            n_rows, n_faults = n_rows + len(part.frame), n_faults + len(lines)
            n_unscored += scored.n_unscored
            filled += scored.filled
        if n_unscored == n_rows:
            raise Failure(
                f"no row of {source} could be scored" if n_rows else f"{source} has no rows"
            )
    for note in table.notes:
        show(f"Note: {note}", err=True)
    if n_faults and (encoding := table.reader.options.encoding) != reading.encoding:
        advice = "if it is in another encoding, give --encoding"
        show(f"Note: {source} was read as {encoding}, as in training; {advice}", err=True)
    if n_faults > FAULTS_ON_A_TERMINAL and sys.stderr.isatty():
        show(f"... and {n_faults - FAULTS_ON_A_TERMINAL} more; add 2> FILE to see all", err=True)
    if value := scorer.filled_with:
        for name, n in filled.most_common():
            show(f"Filled in {counted(n, 'cell')} of {name!r} with {value(name)}", err=True)
    if n_unscored:
        show(
            f"{n_unscored} of {n_rows} rows could not be scored; their prediction is empty",
            err=True,
        )


def _described(fault: Fault, first_row: int, lines: list[int]) -> str:
    line = f" (line {lines[fault.row]})" if lines else ""
    column = f", column {fault.column}" if fault.column else ""
    return f"row {first_row + fault.row + 1}{line}{column}: {fault.cause}"
