"""rnnport validate"""

import contextlib
import io
import json
import math
import warnings
from pathlib import Path
from typing import NamedTuple
lazy from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
lazy from multiprocessing import get_context

import click

from rnnport.cli import Failure
from rnnport.cli.report import aligned_table, show
lazy from rnnport.crosscheck.cases import SIGNATURES
lazy from rnnport.crosscheck.validation import Verdict, lab_session, load_port, validate


class Outcome(NamedTuple):
    r_version: str
    verdicts: list[Verdict]
    not_compared: list[str]


def _compare(source: Path, against: Path | None) -> Outcome:

    # What the two files print stays out of the report.
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        session = lab_session(source)
        verdicts = validate(session, load_port(against) if against else None)
    absent = [name for name in SIGNATURES if name not in session.functions]
    return Outcome(session.version, verdicts, absent)


@click.command()
@click.argument("source", metavar="FILE.R", type=click.Path(path_type=Path))
@click.option(
    "--against",
    metavar="PORT.py",
    type=click.Path(path_type=Path),
    help="Your own Python functions, in place of rnnport's. Both gradients are checked too.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(source: Path, against: Path | None, as_json: bool) -> None:
    """Compare an R file's lab functions with Python ones.

    The files are run, the R one through rpy2. The exit status is 0 if every case agrees, 1 if
    any differs, and 2 if the comparison could not be made.

    \b
    Examples:
      rnnport validate r_reference/lab.R
      rnnport validate mine.R --against mine.py
    """

    # In this process, a crash or an exit in either file could end the command with any status.
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            outcome = pool.submit(_compare, source, against).result()
    except (Exception, SystemExit) as error:  # status 1 must only ever mean that the numbers differ
        ended = isinstance(error, BrokenProcessPool | SystemExit)
        reason = f"R or the port quit or crashed while running {source}" if ended else str(error)
        if as_json:
            show(json.dumps({"agrees": False, "error": reason}, indent=1))
        raise Failure(reason, 2) from None
    show(_as_json(outcome) if as_json else _as_text(outcome, against))
    if any(verdict.fault for verdict in outcome.verdicts):
        raise SystemExit(1)


def _as_json(outcome: Outcome) -> str:
    cases = [
        {
            "function": function,
            "case": case,
            "agrees": fault is None,
            "difference": difference if math.isfinite(difference) else None,
            "tolerance": limit.size,
            "relative": limit.relative,
            "explanation": fault and fault.text,
            "cause": fault and fault.cause,
        }
        for function, case, difference, limit, fault in outcome.verdicts
    ]
    summary = {"agrees": all(case["agrees"] for case in cases), "r_version": outcome.r_version}
    return json.dumps({**summary, "not_compared": outcome.not_compared, "cases": cases}, indent=1)


def _as_text(outcome: Outcome, against: Path | None) -> str:
    rows = [["function", "case", "largest difference", "tolerance", "verdict"]]
    first_faults = {}
    for function, case, difference, (size, relative), fault in outcome.verdicts:
        limit = f"{size:g} {'relative' if relative else 'absolute'}" if size else "equal"
        rows.append([function, case, f"{difference:.2g}", limit, "DIFFERS" if fault else "ok"])
        if fault and function not in first_faults:
            cause = f"\n  Likely cause: {fault.cause}" if fault.cause else ""
            first_faults[function] = f"In {function} ({case}):\n  {fault.text}{cause}"
    parts = [aligned_table(rows, left=5), *first_faults.values()]
    if outcome.not_compared:
        parts.append(f"Not in the R file, so not compared: {', '.join(outcome.not_compared)}")
    total, wrong = len(rows) - 1, sum(row[-1] == "DIFFERS" for row in rows)
    if wrong and against is None:
        parts.append("If you changed the network on purpose, give your port with --against.")
    summary = f"{wrong} of {total} cases differ: {', '.join(first_faults)}"
    return "\n\n".join([*parts, summary if wrong else f"All {total} cases agree."])
