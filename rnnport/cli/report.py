"""Printing for people."""

from collections.abc import Sequence

import click

from rnnport.cli import printable


def show(text: str = "", err: bool = False) -> None:
    click.echo(printable(text), err=err)


def aligned_table(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Columns of text. The first `left` are set to the left, and the others to the right."""
    cells = [[printable(str(cell)).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if k < left else cell.rjust(width)
            for k, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )


def confusion_table(classes: Sequence[object], counts: Sequence[Sequence[int]]) -> str:
    heads = names = [str(name) for name in classes]
    if sum(len(name) + 2 for name in names) > 60:  # too wide for a terminal, so number them
        heads = [str(k + 1) for k in range(len(names))]
        names = [f"{k} {name}" for k, name in zip(heads, names, strict=True)]
    body = [[name, *row] for name, row in zip(names, counts, strict=True)]
    return aligned_table([["actual \\ predicted", *heads], *body])


def counted(n: int, noun: str) -> str:
    return f"{n} {noun}" if n == 1 else f"{n} {noun}s"


def some(names: Sequence[object], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
