"""A confusion matrix as R prints it."""

import math
import sys

import numpy as np
import pandas as pd

from rnnport.r.arithmetic import rounded
from rnnport.r.text import number_text
from rnnport.rmodels.printing import WIDTH, formatted

DIGITS = 4
LABEL_WIDTH = 23
SMALLEST_FIXED = 1e-4  # smaller p-values are formatted apart from larger ones
HIDDEN = {
    "sens_spec": ["Precision", "Recall", "F1"],
    "prec_recall": ["Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"],
    "everything": [],
}


def confusion_text(
    table: pd.DataFrame,
    overall: pd.Series,
    by_class: pd.Series | pd.DataFrame,
    positive: str | None,
    mode: str,
) -> str:
    short = {name: _short(value) for name, value in overall.items()}
    accuracy_p, mcnemar_p = _p_values([overall["AccuracyPValue"], overall["McnemarPValue"]])
    blank = ("", "")
    entries = [
        blank,
        ("Accuracy", short["Accuracy"]),
        ("95% CI", f"({short['AccuracyLower']}, {short['AccuracyUpper']})"),
        ("No Information Rate", short["AccuracyNull"]),
        ("P-Value [Acc > NIR]", accuracy_p),
        blank,
        ("Kappa", short["Kappa"]),
        blank,
        ("Mcnemar's Test P-Value", mcnemar_p),
    ]
    lines = ["Confusion Matrix and Statistics", "", *_count_lines(table)]
    rates = _rate_texts(table, by_class, positive, HIDDEN[mode])
    if positive is not None:
        entries += [blank, *rates[positive].items(), blank, ("'Positive' Class", positive), blank]
        return "\n".join(lines + _entry_lines(entries))
    lines += ["", "Overall Statistics", *_entry_lines(entries), "", "Statistics by Class:", ""]
    columns = [[f"Class: {level}", *texts] for level, texts in rates.items()]
    return "\n".join(lines + _paged(["", *rates.index], columns))


def _short(value: float) -> str:
    return number_text(float(rounded(np.array(value), np.array(DIGITS))))


def _p_values(values: list[float]) -> list[str]:
    """R's ``format.pval``."""
    least = sys.float_info.epsilon
    texts: dict[float, str] = {}
    for low, high in ((least, SMALLEST_FIXED), (SMALLEST_FIXED, math.inf)):
        group = [value for value in values if low <= value < high]
        texts |= dict(zip(group, formatted(group, DIGITS), strict=True))
    # The bound is written about as wide as the other p-value.
    width = max(map(len, texts.values()), default=8)
    bound = "<2e-16" if width < 7 else "< 2e-16" if width == 7 else "< 2.2e-16"
    return ["NA" if math.isnan(value) else texts.get(value, bound) for value in values]


def _rate_texts(
    table: pd.DataFrame, by_class: pd.Series | pd.DataFrame, positive: str | None, hidden: list[str]
) -> pd.DataFrame:
    """A column for each class shown. R writes NA where no row counts, and NaN for any other 0/0."""
    columns = {}
    for k, level in enumerate(table.index if positive is None else [positive]):
        rates = by_class if isinstance(by_class, pd.Series) else by_class.iloc[k]
        lacks_rows = rates[["Sensitivity", "Specificity"]].isna().any()
        lacks_predictions = rates[["Precision", "Recall"]].isna().any()
        may_be_nan = {
            "Pos Pred Value": not lacks_rows,
            "Neg Pred Value": not lacks_rows,
            "F1": not lacks_predictions,
        }
        shown = rates.drop(hidden)
        columns[level] = [
            text if may_be_nan.get(name) else text.replace("NaN", " NA")
            for name, text in zip(shown.index, formatted(shown, DIGITS), strict=True)
        ]
    return pd.DataFrame(columns, shown.index)


def _entry_lines(entries: list[tuple[str, str]]) -> list[str]:
    lines = [f"{label:>{LABEL_WIDTH}} : {value}" if label else "" for label, value in entries]
    width = max(map(len, lines))
    return [line.ljust(width) for line in lines]


def _count_lines(table: pd.DataFrame) -> list[str]:
    title = str(table.index.name or "")
    indent = " " * max(2, len(title) - max(map(len, table.index)))
    margin = [title, *(indent + level for level in table.index)]
    width = len(str(table.to_numpy().max()))
    columns = [[level, *(f"{n:{width}}" for n in counts)] for level, counts in table.items()]
    return _paged(margin, columns, str(table.columns.name or ""))


def _paged(margin: list[str], columns: list[list[str]], title: str | None = None) -> list[str]:
    """Right-aligned columns, on as many pages as R's width takes. `title` heads each page."""
    margin_width = max(map(len, margin))
    pages: list[list[str]] = []
    for cells in columns:
        width = 1 + max(map(len, cells))
        if not pages or len(pages[-1][0]) + width >= WIDTH + 1:
            pages.append([label.ljust(margin_width) for label in margin])
        pages[-1] = [line + cell.rjust(width) for line, cell in zip(pages[-1], cells, strict=True)]
    heading = [] if title is None else [" " * margin_width + title]
    return [line for page in pages for line in heading + page]
