"""rnnport validate"""

from pathlib import Path
from typing import Any

import click

from rnnport.cli import Failure
from rnnport.cli.report import aligned_table, show


def _compare(source: Path) -> Any:
    from rnnport.crosscheck.comparison import validate

    return validate(source)


@click.command()
@click.argument("source", metavar="FILE.R", type=click.Path(path_type=Path))
def command(source: Path) -> None:
    """Compare an R file's lab functions with the Python ones.

    The file is run in R, through rpy2. The exit status is 0 if every case agrees, 1 if any
    differs, and 2 if the comparison could not be made.

    \b
    Example:
      rnnport validate r_reference/lab.R
    """
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # In this process, a quit() in the file would end the command with the status for agreement.
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            verdicts = pool.submit(_compare, source).result()
    except BrokenProcessPool:
        raise Failure(f"R quit or crashed while running {source}", 2) from None
    except Exception as error:  # status 1 must only ever mean that the numbers differ
        raise Failure(str(error), 2) from None
    rows = [["function", "case", "largest difference", "tolerance", "verdict"]]
    for verdict in verdicts:
        size, relative = verdict.tolerance
        limit = f"{size:g} {'relative' if relative else 'absolute'}" if size else "equal"
        word = "ok" if verdict.agrees else "DIFFERS"
        rows.append([verdict.function, verdict.case, f"{verdict.difference:.2g}", limit, word])
    show(aligned_table(rows, left=5))
    if wrong := [verdict.function for verdict in verdicts if not verdict.agrees]:
        show(f"\n{len(wrong)} of {len(verdicts)} cases differ: {', '.join(dict.fromkeys(wrong))}")
        raise SystemExit(1)
    show(f"\nAll {len(verdicts)} cases agree.")
