"""The parts of R's printout of a ``train`` object."""

import re
from collections.abc import Sequence

import pandas as pd

from rnnport.caret.control import TrainControl
from rnnport.caret.preprocessor import TRANSFORMATIONS, PreProcessor
from rnnport.r.text import number_text
from rnnport.rmodels.printing import WIDTH, formatted

MOST_SIZES_LISTED = 6


def column_texts(values: pd.Series) -> list[str]:
    """R's ``format`` of a column."""
    if values.dtype != bool:
        return formatted(values)
    texts = ["TRUE" if value else "FALSE" for value in values]
    return [text.rjust(max(map(len, texts))) for text in texts]


def grid_labels(grid: pd.DataFrame) -> list[str]:
    """Such as ``size=3, decay=0.1``, for each row."""
    columns = [[f"{name}={text}" for text in column_texts(values)] for name, values in grid.items()]
    return [", ".join(cells) for cells in zip(*columns, strict=True)]


def final_fit_line(best: pd.DataFrame) -> str:
    settings = [
        f"{name} = {number_text(values.item(), 3) if name == 'decay' else column_texts(values)[0]}"
        for name, values in best.items()
    ]
    return f"Fitting {', '.join(settings)} on full training set"


def data_lines(n_rows: int, n_predictors: int, levels: Sequence[str] | None) -> list[str]:
    counts = [n_rows, n_predictors, *([len(levels)] if levels else [])]
    samples, predictors, *classes = formatted(counts)
    # R tests the padded count, so it says "  4 predictor".
    is_plural = n_predictors != 1 and not predictors.startswith(" ")
    lines = [f"{samples} samples", f"{predictors} predictor{'s' * is_plural}"]
    if levels:
        names = ", ".join(f"'{level}'" for level in levels)
        lines.append(f"{classes[0]} classes: {names} ")
    return [*lines, ""]


def preprocessing_line(fitted: PreProcessor | None) -> str:
    if fitted is None:
        return "No pre-processing"
    steps = [
        f"{TRANSFORMATIONS.get(name, name)} ({len(columns)})"
        for name, columns in fitted.method.items()
        if columns
    ]
    return _wrapped(f"Pre-processing: {', '.join(steps) or ' (None)'}") + " "


def resampling_lines(control: TrainControl, sizes: list[int], is_preprocessed: bool) -> list[str]:
    percent = number_text(round(100 * control.p, 1))
    scheme = {
        "boot": f"Bootstrapped ({len(sizes)} reps)",
        "cv": f"Cross-Validated ({control.number} fold)",
        "repeatedcv": f"Cross-Validated ({control.number} fold, repeated {control.repeats} times)",
        "LGOCV": f"Repeated Train/Test Splits Estimated ({len(sizes)} reps, {percent}%)",
        "LOOCV": "Leave-One-Out Cross-Validation",
        "none": "None",
    }[control.method]
    lines = [f"Resampling: {scheme} "]
    if sizes:
        shown = [str(size) for size in sizes[:MOST_SIZES_LISTED]]
        shown += ["..."] * (len(sizes) >= MOST_SIZES_LISTED)
        lines.append(f"Summary of sample sizes: {', '.join(shown)} ")
    if control.sampling:
        when = " prior to pre-processing" if is_preprocessed else ""
        lines += [f"Addtional sampling using {control.sampling}-sampling{when}", ""]  # R's spelling
    return lines


def result_lines(results: pd.DataFrame, parameters: Sequence[str], metrics: list[str]) -> list[str]:
    """The table without its standard deviations, and the parameters that did not vary."""
    constant = [name for name in parameters if results[name].nunique() == 1]
    varying = [name for name in results.columns if name in parameters and name not in constant]
    title = "Resampling results across tuning parameters:" if varying else "Resampling results:"
    lines = [title, "", *_table_lines(results.sort_index()[varying + metrics]), ""]
    notes = [
        f"Tuning parameter '{name}' was held constant at a value of {column_texts(values)[0]}"
        for name, values in results[constant].items()
    ]
    return [*lines, _wrapped("\n".join(notes))] if notes else lines


def selection_lines(
    control: TrainControl, metric: str, maximize: bool, best: pd.DataFrame
) -> list[str]:
    rules = {
        "best": f"the {'largest' if maximize else 'smallest'} value.",
        "oneSE": " the one SE rule.",
        "tolerance": " a tolerance rule.",
    }
    selection = control.selectionFunction
    rule = rules[selection] if isinstance(selection, str) else " a custom selection rule."
    *others, last = [f"{name} = {column_texts(values)[0]}" for name, values in best.items()]
    if others:
        final = f"The final values used for the model were {', '.join(others)} and {last}."
    else:
        final = f"The final value used for the model was {last}."
    return [
        _wrapped(f"{metric} was used to select the optimal model using {rule}"),
        _wrapped(final),
    ]


def _table_lines(table: pd.DataFrame) -> list[str]:
    """Left-aligned columns, on as many pages as R's width takes."""
    pages: list[list[str]] = []
    for name, values in table.items():
        cells = [str(name), *column_texts(values)]
        width = max(map(len, cells))
        if not pages or len(pages[-1][0]) + 2 + width > WIDTH:
            pages.append([""] * len(cells))
        pages[-1] = [f"{line}  {cell:{width}}" for line, cell in zip(pages[-1], cells, strict=True)]
    return [line for page in pages for line in page]


def _wrapped(text: str) -> str:
    """Broken as caret breaks it. Of more than three pieces, it keeps the first and the last two."""
    pieces = []
    while len(text) > WIDTH:
        spaces = [match.start() for match in re.finditer(r"\s", text[:WIDTH])]
        if len(spaces) < 2 or not spaces[-2]:
            break
        pieces.append(text[: spaces[-2]])
        text = text[spaces[-2] :]
    pieces.append(text)
    return "\n".join(pieces[:1] + pieces[1:][-2:])
