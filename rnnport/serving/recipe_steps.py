"""How each step of a recipe is read, where its own fields are enough.

A reader takes the saved step and yields the steps that do the same, or none.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula import polynomials, splines
from rnnport.r.formula.syntax import Name, call
from rnnport.r.formula.variables import Variable
from rnnport.r.text import valid_names
from rnnport.serving.parts import SavedPart
from rnnport.serving.terms import set_named_contrasts
from rnnport.steps import Step, expansions, numeric
from rnnport.steps.columns import DropColumns
from rnnport.steps.dates import FEATURES, DateFeatures
from rnnport.steps.elementary import Logarithm, SquareRoot
from rnnport.steps.expansions import Expand, Expansion
from rnnport.steps.expressions import Mutate
from rnnport.steps.gower import FillFromDonors, Imputation
from rnnport.steps.labels import FillLabels, LabelTable, LevelSet, LookUp, Relabel
from rnnport.steps.table import to_columns

type StepReader = Callable[[SavedPart], Iterator[Step]]

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def _padded(prefix: str, count: int) -> list[str]:
    """Names such as PC01 to PC12."""
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _by_column(field: str, make: Callable[[list[str], Array], Step]) -> StepReader:
    """The reader for a step whose `field` has a number for each column."""

    def read(step: SavedPart) -> Iterator[Step]:
        yield make(step[field].names, step[field].numbers)

    return read


_center = _by_column("means", numeric.Center)
_scale = _by_column("sds", numeric.Scale)


def _normalize(step: SavedPart) -> Iterator[Step]:
    yield from _center(step)
    yield from _scale(step)


def _range(step: SavedPart) -> Iterator[Step]:
    if ranges := step["ranges"]:
        lows, highs = ranges.numbers
        bounds = (step["min"].number, step["max"].number)
        clip = step.get("clipping").flag(default=True)
        yield numeric.Range(ranges.dimnames(1), lows, highs, bounds, clip)


def _log(step: SavedPart) -> Iterator[Step]:
    base, offset = step["base"].number, step["offset"].number
    yield Logarithm(step["columns"].texts, base, offset, step.get("signed").flag())


def _sqrt(step: SavedPart) -> Iterator[Step]:
    yield SquareRoot(step["columns"].texts)


def _remove(step: SavedPart) -> Iterator[Step]:
    yield DropColumns(step["removals"].texts)


def _pca(step: SavedPart) -> Iterator[Step]:
    fitted = step["res"]
    rotation = fitted.get("rotation")
    if not (rotation and step["num_comp"].number and rotation.dimnames(0)):
        return
    kept = rotation.numbers[:, : int(step["num_comp"].number)]
    center, scale = fitted["center"], fitted["scale"]  # FALSE if there is none
    yield numeric.Rotate(
        rotation.dimnames(0),
        kept,
        _padded(step["prefix"].text, kept.shape[1]),
        center=0.0 if center.node.type == "logical" else center.numbers,
        scale=1.0 if scale.node.type == "logical" else scale.numbers,
        keep_inputs=True,
    )


def _splines(step: SavedPart, function: str) -> Iterator[Step]:
    found = []
    for column, fitted in step["objects"].pairs:
        basis = partial(
            splines.ns if function == "ns" else splines.bs,
            knots=fitted.attribute("knots").numbers,
            boundary=fitted.attribute("Boundary.knots").numbers,
            intercept=fitted.attribute("intercept").flag(),
        )
        if function == "bs":
            basis = partial(basis, degree=int(fitted.attribute("degree").number))
        names = _padded(f"{column}_{function}_", basis(np.zeros(1)).shape[1])
        found.append(Expansion(column, names, partial(expansions.on_numbers, basis=basis)))
    yield Expand(found, "make natural splines of" if function == "ns" else "make B-splines of")


def _poly(step: SavedPart) -> Iterator[Step]:
    found = []
    for column, fitted in step["objects"].pairs:
        degree = len(fitted.attribute("degree").numbers)
        basis = partial(expansions.plain_powers, degree=degree)
        if saved := fitted.attribute("coefs"):
            coefs = polynomials.Coefs(
                saved["alpha"].numbers.tolist(), saved["norm2"].numbers.tolist()
            )
            basis = partial(expansions.orthogonal_polynomials, coefs=coefs)
        names = [f"{column}_poly_{power + 1}" for power in range(degree)]
        found.append(Expansion(column, names, partial(expansions.on_numbers, basis=basis)))
    yield Expand(found, "make polynomials of")


def _dummy(step: SavedPart) -> Iterator[Step]:
    if step["naming"].namespace != "recipes":
        raise ValueError("it names its columns by a function of its own")
    found = [_dummy_columns(step, column, terms) for column, terms in step["levels"].pairs]
    yield Expand(found, "make dummy variables of")


def _dummy_columns(step: SavedPart, column: str, terms: SavedPart) -> Expansion:
    levels = terms.attribute("values").texts
    is_ordered = terms.attribute("dataClasses").texts == ["ordered"]
    variable = Variable(column, Name(column), "factor", levels)
    contrasts = "contr.poly" if is_ordered else "contr.treatment"
    if chosen := step.get("contrasts"):
        contrasts = chosen["ordered" if is_ordered else "unordered"].text
    one_hot = step["one_hot"].flag() or contrasts == "contr_one_hot"
    if not one_hot:
        set_named_contrasts(variable, contrasts)
    table = variable.columns(np.arange(len(levels)), contrast=not one_hot).astype(float)
    names = _padded(f"{column}_", len(table))
    if not is_ordered:
        # Whatever the contrasts, the columns are named after the levels from the second on.
        named = levels if one_hot else levels[1:]
        names = [f"{column}_{valid_names([level])[0]}" for level in named]
    return Expansion(
        column, names, partial(expansions.dummies, levels=LevelSet(levels), contrasts=table)
    )


def _with_last(levels: list[str], last: str) -> list[str]:
    return levels if last in levels else [*levels, last]


def _novel(step: SavedPart) -> Iterator[Step]:
    new = step["new_level"].text
    level_sets = {
        column: LevelSet(
            _with_last(levels.texts, new), levels.attribute("is_ordered").flag(), for_unseen=new
        )
        for column, levels in step["objects"].pairs
    }
    yield Relabel(level_sets, f"write {new!r} for unseen labels of")


def _unknown(step: SavedPart) -> Iterator[Step]:
    new = step["new_level"].text
    level_sets = {
        column: LevelSet(
            _with_last(levels.texts, new), levels.attribute("is_ordered").flag(), for_missing=new
        )
        for column, levels in step["objects"].pairs
    }
    yield Relabel(level_sets, f"write {new!r} for missing labels of")


def _other(step: SavedPart) -> Iterator[Step]:
    level_sets = {}
    for column, fitted in step["objects"].pairs:
        if fitted["collapse"].flag():
            other = fitted["other"].text
            level_sets[column] = LevelSet(_with_last(fitted["keep"].texts, other), for_unseen=other)
    yield Relabel(level_sets, "pool the rare labels of")


def _string2factor(step: SavedPart) -> Iterator[Step]:
    levels, ordered = step["levels"], step["ordered"]
    level_sets = {}
    for column, is_ordered in zip(ordered.names, ordered.numbers, strict=True):
        own = levels[column] if levels.node.type == "list" else levels
        level_sets[column] = LevelSet(own.texts, bool(is_ordered))
    yield Relabel(level_sets, "make factors of")


def _integer(step: SavedPart) -> Iterator[Step]:
    tables = {}
    for column, key in step["key"].pairs:
        codes = key["integer"].numbers
        unseen = codes.max(initial=-1) + 1 if step["zero_based"].flag() else 0
        tables[column] = LabelTable(LevelSet(key["value"].texts), codes, unseen, for_missing=np.nan)
    yield LookUp(tables)


def _lencode(step: SavedPart) -> Iterator[Step]:
    tables = {}
    for column, mapping in step["mapping"].pairs:
        labels, numbers = mapping["..level"].texts, mapping["..value"].numbers
        new = numbers[labels.index("..new")]
        tables[column] = LabelTable(LevelSet(labels), numbers, for_unseen=new, for_missing=new)
    yield LookUp(tables)


def _impute_mode(step: SavedPart) -> Iterator[Step]:
    yield FillLabels(dict(zip(step["modes"].names, step["modes"].texts, strict=True)))


def _impute_knn(step: SavedPart) -> Iterator[Step]:
    for name, column in step["ref_data"].pairs:
        if column.node.type == "character":
            raise ValueError(f"its training rows have the text column {name!r}")
        if column.classes and "factor" not in column.classes:
            raise ValueError(f"its training rows have the {column.classes[0]} column {name!r}")
    imputations = [Imputation(each["y"].text, each["x"].texts) for each in step["columns"].items]
    if imputations:
        training = to_columns(step["ref_data"].table, step["ref_data"].names)
        least_range = step["options"]["eps"].number
        yield FillFromDonors(training, imputations, int(step["neighbors"].number), least_range)


def _date(step: SavedPart) -> Iterator[Step]:
    features = step["features"].texts
    for feature in set(features) - FEATURES.keys():
        raise ValueError(f"its feature {feature!r} is not among {', '.join(FEATURES)}")
    labels = {}
    if step["label"].flag():
        ordered = step["ordinal"].flag()
        labels["month"] = LevelSet(_date_labels(step, "month", MONTHS), ordered)
        labels["dow"] = LevelSet(_date_labels(step, "weekday", WEEKDAYS), ordered)
    yield DateFeatures(step["columns"].texts, features, labels)


def _date_labels(step: SavedPart, field: str, english: tuple[str, ...]) -> list[str]:
    locale, is_short = step.get("locale"), step["abbr"].flag()
    if locale.names:
        return locale[f"{field}_abbrev" if is_short else field].texts
    # Before recipes 1.0.3, the step held only the name of the locale.
    if locale and not locale.text.startswith(("en", "English", "C.")) and locale.text != "C":
        raise ValueError(f"it did not keep the names of months and days in {locale.text!r}")
    return [name[:3] if is_short else name for name in english]


def _mutate_at(step: SavedPart) -> Iterator[Step]:
    function = step["fn"]
    parameters = function.parameters if function.namespace == "base" else []
    if parameters[:3] == ["x", "levels", "labels"]:
        name = "factor"
    elif parameters == ["x"] and function.calls("is.factor"):
        name = "as.factor"
    else:
        raise ValueError("its function is R code; only factor and as.factor can be reproduced")
    for column in step["inputs"].texts:
        yield Mutate(column, call(name, Name(column)), [column], f"{name}({column})")


READERS: dict[str, StepReader] = {
    "normalize": _normalize,
    "center": _center,
    "scale": _scale,
    "range": _range,
    "log": _log,
    "sqrt": _sqrt,
    "BoxCox": _by_column("lambdas", numeric.BoxCox),
    "YeoJohnson": _by_column("lambdas", numeric.YeoJohnson),
    **dict.fromkeys(("rm", "zv", "nzv", "corr", "lincomb"), _remove),
    "pca": _pca,
    "ns": partial(_splines, function="ns"),
    "bs": partial(_splines, function="bs"),
    "poly": _poly,
    "dummy": _dummy,
    "novel": _novel,
    "unknown": _unknown,
    "other": _other,
    "string2factor": _string2factor,
    "integer": _integer,
    "lencode_glm": _lencode,
    # The second name of each pair is from before recipes 0.1.16.
    **dict.fromkeys(("impute_mean", "meanimpute"), _by_column("means", numeric.FillNumbers)),
    **dict.fromkeys(("impute_median", "medianimpute"), _by_column("medians", numeric.FillNumbers)),
    **dict.fromkeys(("impute_mode", "modeimpute"), _impute_mode),
    **dict.fromkeys(("impute_knn", "knnimpute"), _impute_knn),
    "date": _date,
    "mutate_at": _mutate_at,
}
