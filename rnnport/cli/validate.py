"""rnnport validate"""

import contextlib
import io
import json
import math
import warnings
from pathlib import Path

import click

from rnnport.cli import Failure
from rnnport.cli.report import aligned_table, show
lazy from rnnport.crosscheck.validation import Validation, validate_files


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
    # Status 1 must only ever mean that the numbers differ.
    try:
        # What the two files print stays out of the report.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            validation = validate_files(source, against)
    except KeyboardInterrupt:
        raise Failure("interrupted", 130) from None
    except Exception as error:
        if as_json:
            show(json.dumps({"agrees": False, "error": str(error)}, indent=1))
        raise Failure(str(error), 2) from None
    show(_as_json(validation) if as_json else _as_text(validation, against))
    if any(verdict.fault for verdict in validation.verdicts):
        raise SystemExit(1)


def _as_json(validation: Validation) -> str:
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
        for function, case, difference, limit, fault in validation.verdicts
    ]
    summary = {"agrees": all(case["agrees"] for case in cases), "r_version": validation.r_version}
    return json.dumps(
        {**summary, "not_compared": validation.not_compared, "cases": cases}, indent=1
    )


def _as_text(validation: Validation, against: Path | None) -> str:
    rows = [["function", "case", "largest difference", "tolerance", "verdict"]]
    first_faults = {}
    for function, case, difference, (size, relative), fault in validation.verdicts:
        kind = "relative" if relative else "absolute"
        limit = f"{size:g} {kind}" if size else "equal"
        rows.append([function, case, f"{difference:.2g}", limit, "DIFFERS" if fault else "ok"])
        if fault and function not in first_faults:
            cause = f"\n  Likely cause: {fault.cause}" if fault.cause else ""
            first_faults[function] = f"In {function} ({case}):\n  {fault.text}{cause}"
    parts = [aligned_table(rows, left=5), *first_faults.values()]
    if validation.not_compared:
        parts.append(f"Not in the R file, so not compared: {', '.join(validation.not_compared)}")
    total = len(validation.verdicts)
    wrong = sum(verdict.fault is not None for verdict in validation.verdicts)
    if wrong and against is None:
        parts.append("If you changed the network on purpose, give your port with --against.")
    summary = f"{wrong} of {total} cases differ: {', '.join(first_faults)}"
    return "\n\n".join([*parts, summary if wrong else f"All {total} cases agree."])
