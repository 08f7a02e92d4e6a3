"""Everything that is settled before the first fit: the checks, the resamples, grid and seeds."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.caret.balancing import warn_of_column_y
from rnnport.caret.control import TrainControl, training_rows
from rnnport.caret.jobs import FitJob, ResampleData
from rnnport.caret.methods import METHODS, Arguments, FitSeconds, Method
from rnnport.caret.preprocessing import PreprocessingRequest
from rnnport.caret.resampling import HeldOut, read_row_sets
from rnnport.caret.rows import LabelledRows
from rnnport.checks import count, flag, number, vector, whole_number
from rnnport.frames import TableLike, as_frame
from rnnport.r.random import Stream
from rnnport.r.text import is_syntactic, suggestion

LARGEST_INTEGER = 2**31 - 1
SEED_RANGE = 1_000_000


@dataclass(frozen=True, eq=False)
class TuningPlan:
    name: str  # of the method
    rows: LabelledRows
    request: PreprocessingRequest | None
    options: Arguments  # for every fit
    control: TrainControl
    grid: pd.DataFrame
    index: Mapping[str, Array]  # these two hold positions from 1
    held_out: Mapping[str, Array]
    seeds: list[Array]  # for each resample, one for each row of the grid
    final_seed: int | None

    @property
    def method(self) -> Method:
        return METHODS[self.name]

    @property
    def arguments(self) -> list[Arguments]:
        """For each row of the grid, all the arguments of its fits."""
        return [row | dict(self.options) for row in self.grid.to_dict("records")]

    def jobs(self, sample_kind: str) -> Iterator[FitJob]:
        """In R's order. Only the resamples that are being fitted are in memory."""
        control = self.control
        arguments = self.arguments
        unused = Stream(0)  # only sampling draws
        for name, seeds in zip(self.index, self.seeds, strict=True):
            training = self.rows.take(self.index[name] - 1)
            held_out = self.rows.take(self.held_out[name] - 1)
            data = ResampleData(training, held_out, self.request, control.sampling)
            if not control.sampling:
                with suppress(ValueError):  # each job meets it again, and reports it
                    data.prepared(unused)
            for row, seed in zip(arguments, seeds.tolist(), strict=False):
                yield FitJob(self.method, data, row, seed, sample_kind, control.classProbs)

    def seconds(self) -> FitSeconds:
        """A forecast for all the jobs."""
        n_rows = len(next(iter(self.index.values())))
        shape = n_rows, self.rows.x.shape[1], len(self.rows.levels or [0])
        each = [self.method.seconds(shape, row) for row in self.arguments]
        return FitSeconds(*(len(self.index) * np.sum(each, axis=0)))


def make_plan(
    name: str,
    rows: LabelledRows,
    request: PreprocessingRequest | None,
    options: Arguments,
    control: TrainControl,
    tuneGrid: TableLike | None,
    tuneLength: int | None,
    rng: Stream,
) -> TuningPlan:
    """It draws from `rng` as R does: a seed for the resamples, any random grid, the fits' seeds."""
    _check_options(name, options)
    _check_outcome(name, rows, control, options)
    if control.classProbs and not rows.levels:
        warnings.warn("a regression has no class probabilities", stacklevel=3)
        control = replace(control, classProbs=False)
    is_single_fit = control.method == "none"

    resampling_rng = Stream(rng.sample(LARGEST_INTEGER, 1).item(), rng.sample_kind)
    index: Mapping[str, Array] = {}
    held_out: Mapping[str, Array] = {}
    if not is_single_fit:
        index, held_out = _resamples(control, rows, resampling_rng)

    if tuneGrid is None:
        default_length = 1 if is_single_fit else 3
        length = whole_number(default_length if tuneLength is None else tuneLength, "tuneLength")
        method = METHODS[name]
        is_random = control.search == "random"
        grid = method.random_grid(length, rng) if is_random else method.default_grid(length)
    else:
        grid = _given_grid(name, tuneGrid)
    grid = pd.DataFrame(grid).drop_duplicates(ignore_index=True)
    if is_single_fit and len(grid) > 1:
        raise ValueError(f"without resampling the grid must have one row; got {len(grid)}")
    if rows.weights is not None and "bag" in grid and grid["bag"].any():
        raise ValueError("with bag=True, R gives the weights to the wrong rows; leave out either")

    seeds, final_seed = _seeds(control.seeds, len(index), len(grid), rng)
    control = replace(
        control,
        index=index or None,
        indexOut=held_out or None,
        seeds=None if final_seed is None else [*seeds, final_seed],
    )
    return TuningPlan(
        name, rows, request, options, control, grid, index, held_out, seeds, final_seed
    )


def _check_options(name: str, options: Arguments) -> None:
    method = METHODS[name]
    for option in options:
        if option in (*method.parameters, "hidden"):
            raise TypeError(
                f"{option} is tuned, so give {', '.join(method.parameters)} in tuneGrid"
            )
        if option not in method.options():
            known = [*method.options(), "preProcess", "trControl", "tuneGrid", "tuneLength"]
            raise TypeError(
                f"neither train nor the method {name!r} has an argument {option!r}"
                f"{suggestion(option, known)}"
            )
    for option in options.keys() & {"maxit", "stepmax"}:  # the forecast of time reads them
        count(options[option], option)


def _check_outcome(
    name: str, rows: LabelledRows, control: TrainControl, options: Arguments
) -> None:
    if rows.weights is not None and name == "neuralnet":
        raise ValueError("the method 'neuralnet' cannot use weights, and R ignores them")
    if rows.weights is not None and control.sampling:
        raise ValueError("weights cannot go with sampling; in R every such fit fails")
    if rows.levels:
        if name == "neuralnet":
            raise ValueError("as in R, the method 'neuralnet' is for numbers; use 'nnet'")
        for level in rows.levels if control.classProbs else ():
            if not is_syntactic(level) or level in ("pred", "obs", "weights", "rowIndex"):
                raise ValueError(
                    f"with classProbs each class names a column, and {level!r} cannot; rename "
                    "the classes with r.factor(y, labels=...)"
                )
        if control.sampling:
            warn_of_column_y(rows.x)
        return
    if name == "multinom" or control.sampling:
        culprit = "sampling" if control.sampling else "the method 'multinom'"
        raise ValueError(f"{culprit} needs classes, but the outcome is numeric; use r.factor")
    if len(np.unique(rows.y)) == 2:
        warnings.warn(
            "the outcome has only two values, but is numeric, so this is a regression; "
            "use r.factor for classes",
            stacklevel=4,
        )
    elif name != "neuralnet" and not options.get("linout") and np.ptp([0, 1, *rows.y]) > 1:
        warnings.warn(
            "the outcome is not within 0 and 1, but as in R every prediction will be; "
            "give linout=True",
            stacklevel=4,
        )


def _resamples(
    control: TrainControl, rows: LabelledRows, rng: Stream
) -> tuple[Mapping[str, Array], Mapping[str, Array]]:
    n_rows = len(rows.y)
    given = control.index() if callable(control.index) else control.index
    if given is None:
        index = training_rows(control, rows.y, rng)
    else:
        index = read_row_sets(given, "index", n_rows)
    if control.indexOut is None:
        return index, HeldOut(index, n_rows)
    held_out = read_row_sets(control.indexOut, "indexOut", n_rows)
    if len(held_out) != len(index):
        raise ValueError(f"indexOut has {len(held_out)} items for {len(index)} resamples")
    return index, dict(zip(index, held_out.values(), strict=True))


def _given_grid(name: str, tuneGrid: TableLike) -> pd.DataFrame:
    # Older scripts write .size and .decay, and R still takes them.
    grid = as_frame(tuneGrid, "tuneGrid").rename(columns=lambda label: str(label).removeprefix("."))
    parameters = list(METHODS[name].parameters)
    if sorted(grid.columns) != sorted(parameters) or not len(grid):
        raise ValueError(
            f"tuneGrid for {name!r} must have rows, and the columns {', '.join(parameters)}; "
            f"got {len(grid)} rows of {', '.join(grid.columns)}"
        )
    columns: dict[str, list[float]] = {}
    for label, values in grid.items():
        if label == "bag":
            columns[label] = [flag(value, label) for value in values]
        elif label == "decay":
            columns[label] = [number(value, label) for value in values]
        else:
            columns[label] = [whole_number(value, label, 0) for value in values]
    return pd.DataFrame(columns)


def _seeds(
    given: Sequence[ArrayLike] | None, n_resamples: int, n_grid_rows: int, rng: Stream
) -> tuple[list[Array], int | None]:
    if given is None:
        if not n_resamples:
            return [], None
        *seeds, last = rng.sample(SEED_RANGE, n_resamples * n_grid_rows + 1).tolist()
        return list(np.reshape(seeds, (n_resamples, n_grid_rows))), last
    items = [vector(item, "seeds") for item in (given if np.iterable(given) else [given])]
    is_complete = len(items) > n_resamples and all(len(item) for item in items)
    if not is_complete or any(len(item) < n_grid_rows for item in items[:n_resamples]):
        raise ValueError(
            f"seeds must be a list of {n_resamples} vectors of {n_grid_rows} numbers, "
            "and then one number for the final fit"
        )
    if not all((np.abs(item) <= LARGEST_INTEGER).all() for item in items):
        raise ValueError(f"seeds must be numbers within ±{LARGEST_INTEGER}")
    return [item.astype(int) for item in items[:n_resamples]], int(items[-1][0])
