"""rnnport predict"""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from rnnport.cli import Failure
from rnnport.cli.options import FILE, raw_option, reading_options
from rnnport.cli.outputs import check_output, csv_output
from rnnport.cli.report import counted, show, some
lazy from rnnport.cli import scoring
lazy from rnnport.cli.model_files import open_model
lazy from rnnport.prediction.rows import described
lazy from rnnport.tables.options import Options
lazy from rnnport.tables.table import open_table
lazy from rnnport.tables.writing import csv_bytes

REMARKS_ON_A_TERMINAL = 20


@click.command()
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("source", metavar="DATA")
@click.option("--out", type=FILE, help="A file, instead of standard output.")
@click.option("--proba", "--probabilities", is_flag=True, help="Add each class's probability.")
@click.option(
    "--own-probabilities",
    is_flag=True,
    help="For a tidymodels mlp: add the network's own, without parsnip's second softmax.",
)
@click.option("--fit", metavar="NAME", help="Which model, if MODEL is an RData file with several.")
@raw_option
@reading_options
def command(
    model_path: Path,
    source: str,
    out: Path | None,
    proba: bool,
    own_probabilities: bool,
    fit: str | None,
    raw: bool,
    reading: Options,
) -> None:
    """Predict a class or a number for each row of a table, as CSV.

    MODEL was saved by rnnport, or by R: an nnet, multinom, neuralnet, caret or tidymodels fit in
    an RDS or RData file. Columns are matched by name. A model that was fitted to a matrix has no
    names, and takes the table's columns by position.

    Every row keeps its place. One that the model has no answer for is left empty, and the reason
    goes to standard error.

    \b
    Examples:
      rnnport predict iris.model new.csv --proba --out classes.csv
      rnnport predict fit.rds new.csv
    """
    check_output(out, source, model_path, *reading.lib_loc)
    proba = proba or own_probabilities
    model = open_model(model_path, fit, reading.encoding, own_probabilities)
    predictor = model.predictor
    encoding = reading.encoding or model.trained.encoding
    options = replace(reading, trained=model.trained, encoding=encoding)
    wanted = [] if predictor.by_position else list(predictor.kinds)

    tally = Tally()
    with open_table(source, options, wanted) as table, csv_output(out) as write:
        places = scoring.column_places(predictor, table.names)
        if predictor.by_position:
            order = some([table.names.columns[place] for place in places.values()], 12)
            _note(f"the model has no column names, so it takes these by position: {order}")
        numeric = [places[name] for name, kind in predictor.kinds.items() if kind == "number"]
        for part in table.parts(numeric):
            scored = scoring.score(predictor, part, places)
            answers = scoring.answer_table(predictor, scored, tally.n_rows, proba)
            write(csv_bytes(answers, header=tally.n_rows == 0, raw=raw))
            tally.add(scored, part.lines)
        if not tally.n_rows:
            raise Failure(f"{source} has no rows")
        if not tally.n_answered:
            raise Failure(f"no row of {source} could be scored")

    for note in table.notes:
        _note(note)
    if proba and model.probability_note:
        _note(model.probability_note)
    if tally.n_remarks and encoding != reading.encoding:
        advice = "if it is in another encoding, give --encoding"
        _note(f"{source} was read as {encoding}, as in training; {advice}")
    tally.summarise(model.fillings)


def _note(text: str) -> None:
    show(f"Note: {text}", err=True)


class Tally:
    """Shows the remarks on each block of rows, and counts them for the summary."""

    def __init__(self) -> None:
        self.n_rows = 0
        self.n_answered = 0
        self.n_remarks = 0
        self.n_shown = 0
        self.filled = Counter[str]()

    def add(self, scored: scoring.Scored, lines: list[int]) -> None:
        shown = scored.remarks
        if sys.stderr.isatty():
            shown = shown[: REMARKS_ON_A_TERMINAL - self.n_shown]
        messages = [described(f, self.n_rows, lines[f.row] if lines else None) for f in shown]
        if messages:
            show("\n".join(messages), err=True)
        self.n_rows += len(scored.outputs)
        self.n_answered += int(scored.answered.sum())
        self.n_remarks += len(scored.remarks)
        self.n_shown += len(shown)
        self.filled += scored.filled

    def summarise(self, fillings: Mapping[str, str]) -> None:
        if self.n_remarks > self.n_shown:
            show(f"... and {self.n_remarks - self.n_shown} more; add 2> FILE to see all", err=True)
        for name, n in self.filled.most_common():
            if name in fillings:
                show(f"Filled in {counted(n, 'cell')} of {name!r} with {fillings[name]}", err=True)
            else:
                show(f"Left {counted(n, 'missing cell')} of {name!r} to the model", err=True)
        n_unscored = self.n_rows - self.n_answered
        if n_unscored:
            share = f"{n_unscored} of {self.n_rows} rows"
            show(f"{share} could not be scored; their prediction is empty", err=True)
