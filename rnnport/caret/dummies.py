"""``dummyVars``: a column of 0 and 1 for each level."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from rnnport.checks import choice, flag
from rnnport.frames import TableLike, as_frame
from rnnport.r.formula import Encoding, model_frame
from rnnport.r.formula.syntax import Name, deparse, names_in, parse
from rnnport.r.formula.variables import Variable
from rnnport.r.text import is_syntactic


@dataclass(frozen=True, eq=False, repr=False)
class DummyEncoder:
    """What `dummyVars` returns.

    Attributes
    ----------
    form : str
        The formula.
    vars : list of str
        The columns that it names, with the response.
    lvls : dict of list of str
        The levels of each of those that is a factor.
    sep, levelsOnly, fullRank
        As given to `dummyVars`.
    encoding : Encoding
        The formula, fitted to the training rows.

    Examples
    --------
    >>> dummyVars("~ .", {"g": pd.Categorical(["u", "v"])}).lvls
    {'g': ['u', 'v']}
    """

    form: str
    vars: list[str]
    lvls: dict[str, list[str]]
    sep: str | None
    levelsOnly: bool
    fullRank: bool
    encoding: Encoding

    def predict(self, newdata: TableLike, na_action: str = "na.pass") -> pd.DataFrame:
        """Encode rows. A level that the training rows did not have is an error.

        Parameters
        ----------
        newdata : table
            It does not need the formula's response.
        na_action : {"na.pass", "na.omit", "na.fail"}
            Keep a row with a missing value, drop it, or raise an error.

        Returns
        -------
        DataFrame
            The model matrix without its intercept.

        Examples
        --------
        >>> dummyVars("~ g", {"g": ["u", "v"]}).predict({"g": ["v", None]})
            gu   gv
        0  0.0  1.0
        1  NaN  NaN
        """
        na_action = choice(na_action, "na_action", ("na.pass", "na.omit", "na.fail"))
        frame = as_frame(newdata, "newdata")
        names = [self._name(parts) for parts in self.encoding.column_parts]
        encoded = pd.DataFrame(self.encoding.design(frame), frame.index, names, copy=False)
        if na_action == "na.pass":
            return encoded
        incomplete = encoded.isna().any(axis=1)
        if na_action == "na.fail" and incomplete.any():
            raise ValueError(f"row {incomplete.idxmax()} has a missing value")
        return encoded[~incomplete]

    def _name(self, parts: list[tuple[Variable, str]]) -> str:
        """caret renames only the main effects of factors that need no backticks."""
        variable, suffix = parts[0]
        is_renamed = (
            len(parts) == 1
            and isinstance(variable.node, Name)
            and is_syntactic(variable.node.text)
            and suffix in self.lvls.get(variable.node.text, ())
        )
        if not is_renamed:
            return ":".join(variable.label + suffix for variable, suffix in parts)
        return suffix if self.levelsOnly else f"{variable.label}{self.sep or ''}{suffix}"

    def __repr__(self) -> str:
        lines = ["Dummy Variable Object", "", f"Formula: {self.form}"]
        lines.append(f"{len(self.vars)} variables, {len(self.lvls)} factors")
        if self.levelsOnly:
            lines.append("Factor variable names will be removed")
        elif self.sep is not None:
            lines.append(f"Variables and levels will be separated by '{self.sep}'")
        lines.append(f"A {'' if self.fullRank else 'less than '}full rank encoding is used")
        return "\n".join(lines)


def dummyVars(
    formula: str,
    data: TableLike,
    sep: str | None = ".",
    levelsOnly: bool = False,
    fullRank: bool = False,
) -> DummyEncoder:
    """Learn how to turn factors, text and logicals into columns of 0 and 1.

    Parameters
    ----------
    formula : str
        The columns to encode, such as ``"~ ."``. A response is left out.
    data : table
        The training rows, which give the levels.
    sep : str or None
        What stands between a factor's name and its level. As in R, text gets none.
    levelsOnly : bool
        Name a factor's columns by its levels alone.
    fullRank : bool
        Leave out each first level, as `model_matrix` does. An ordered factor has polynomial
        contrasts either way.

    Returns
    -------
    DummyEncoder
        Its ``predict`` encodes any rows.

    Examples
    --------
    >>> data = {"x": [5, 6], "g": pd.Categorical(["u", "v"])}
    >>> dummyVars("~ .", data).predict(data)
         x  g.u  g.v
    0  5.0  1.0  0.0
    1  6.0  0.0  1.0
    """
    levelsOnly, fullRank = flag(levelsOnly, "levelsOnly"), flag(fullRank, "fullRank")
    if not isinstance(sep, str | None):
        raise TypeError(f"sep must be text or None; got {sep!r}")
    frame = as_frame(data).rename(columns=str)
    learned = model_frame(formula, frame, na_action="na.pass")
    names = formula_columns(learned.formula, frame)
    levels = {
        name: learned.encoding.levels.get(name) or frame[name].cat.categories.tolist()
        for name in names
        if isinstance(frame[name].dtype, pd.CategoricalDtype)
    }
    counts = Counter(level for found in levels.values() for level in found)
    if levelsOnly and counts and counts.most_common(1)[0][1] > 1:
        shared = counts.most_common(1)[0][0]
        raise ValueError(f"levelsOnly needs distinct levels, but two factors have {shared!r}")
    encoding = learned.encoding if fullRank else learned.encoding.with_all_levels()
    return DummyEncoder(deparse(parse(formula)), names, levels, sep, levelsOnly, fullRank, encoding)


def formula_columns(formula: str, frame: pd.DataFrame) -> list[str]:
    """The columns that a formula mentions, once its dot is written out."""
    return [name for name in dict.fromkeys(names_in(parse(formula))) if name in frame.columns]
