"""rnnport predict"""

import sys
from pathlib import Path
from typing import Any

import click

from rnnport.cli import Failure
from rnnport.cli.options import check_output, reading_options
from rnnport.cli.report import csv_output, show

FAULTS_ON_A_TERMINAL = 20


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("source", metavar="DATA")
@click.option("--out", type=click.Path(path_type=Path), help="A file, instead of standard output.")
@click.option("--proba", "--probabilities", is_flag=True, help="Add each class's probability.")
@reading_options
def command(model_path: Path, source: str, out: Path | None, proba: bool, reading: Any) -> None:
    """Predict the class of each row of a table, as CSV.

    Columns are matched by name. A row that cannot be scored keeps its place with an empty
    prediction, and is reported on standard error.

    \b
    Example:
      rnnport predict iris.model new.csv --proba --out classes.csv
    """
    check_output(out, source, model_path)

    from rnnport.estimators import NetClassifier
    from rnnport.tables.scoring import Scorer
    from rnnport.tables.table import open_table
    from rnnport.tables.writing import csv_bytes

    scorer = Scorer(NetClassifier.load(model_path), proba)
    n_rows = n_unscored = n_faults = 0
    with open_table(source, reading, list(scorer.kinds)) as table, csv_output(out) as write:
        for part in table.parts():
            answers, faults = scorer.score(part, n_rows)
            write(csv_bytes(answers, header=n_rows == 0))
            for row, column, cause in faults:
                n_faults += 1
                if n_faults <= FAULTS_ON_A_TERMINAL or not sys.stderr.isatty():
                    line = f" (line {part.line(row)})" if part.is_text else ""
                    where = f"row {n_rows + row + 1}{line}{column and f', column {column}'}"
                    show(f"{where}: {cause}", err=True)
            n_rows += len(part)
            n_unscored += len({fault.row for fault in faults})
        if n_unscored == n_rows:
            raise Failure(f"no row of {source} could be scored")
    for note in table.notes:
        show(f"Note: {note}", err=True)
    if n_unscored:
        show(
            f"{n_unscored} of {n_rows} rows could not be scored; their prediction is empty",
            err=True,
        )
