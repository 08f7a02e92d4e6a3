"""A trained recipe as a list of steps."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from rnnport.r.formula import BUILT_IN
from rnnport.r.formula.syntax import Call, descendants, names_in, parse
from rnnport.serving.batch_terms import batch_encoding
from rnnport.serving.dplyr import in_base_r
from rnnport.serving.parts import SavedPart
from rnnport.serving.prototypes import applied
from rnnport.serving.recipe_steps import READERS
from rnnport.steps import Step
from rnnport.steps.columns import DropColumns
from rnnport.steps.expressions import Interact, Mutate, Products
from rnnport.steps.labels import LevelSet, Relabel


def recorded_levels(record: SavedPart) -> dict[str, LevelSet]:
    """From a recipe's `orig_lvls`, before its steps, or from its `levels`, after them."""
    return {
        name: LevelSet(column["values"].texts, column["ordered"].flag())
        for name, column in record.pairs
        if column["values"].node.type == "character"
    }


class RecipeReader:
    """Reads the steps in order, and tries each on a made-up row.

    The row shows which columns a step meets, and of what types. So a step that could never work
    is refused now, and not at the first prediction.
    """

    def __init__(self, recipe: SavedPart, sample: pd.DataFrame, unfixed: Collection[str]) -> None:
        self.recipe = recipe
        self.sample = sample
        self.unfixed = set(unfixed)  # factors whose levels are those of each batch

    def steps(self) -> list[Step]:
        steps = []
        for saved in self.recipe.get("steps").items:
            if saved.get("skip").flag():
                continue
            try:
                for step in self._read(saved):
                    if step.columns or isinstance(step, Mutate):
                        self._try_out(step)
                        steps.append(step)
            except ValueError as error:
                raise ValueError(f"{saved.classes[0]} in its recipe: {error}") from None
        return steps

    def _read(self, saved: SavedPart) -> Iterator[Step]:
        readers = READERS | {"mutate": self._mutate, "interact": self._interact}
        name = saved.classes[0].removeprefix("step_")
        if name in ("naomit", "filter"):
            raise ValueError("it drops new rows; set skip = TRUE, which is now the default")
        if name not in readers:
            raise ValueError(f"it cannot be reproduced; these steps can: {', '.join(readers)}")
        return readers[name](saved)

    def _try_out(self, step: Step) -> None:
        if not isinstance(step, DropColumns):
            self._require(step.columns)
        if isinstance(step, Relabel):
            self.unfixed -= set(step.columns)
        if isinstance(step, Mutate):
            self._note_levels(step)
        self.sample = applied(step, self.sample)

    def _require(self, columns: Sequence[str]) -> None:
        for name in columns:
            if name in self.sample:
                continue
            variables = self.recipe["var_info"]
            roles = zip(variables["variable"].texts, variables["role"].texts, strict=True)
            if (name, "outcome") in roles:
                raise ValueError(f"it needs the outcome {name!r}, which R withholds from new rows")
            raise ValueError(f"it uses {name!r}, which is not a column of the new rows")

    def _note_levels(self, step: Mutate) -> None:
        """Levels that are there without any row depend on no batch."""
        dtype = applied(step, self.sample.iloc[:0])[step.name].dtype
        # The evaluator leaves the order of the levels to the model, where relevel would change it.
        functions = {
            part.function for part in descendants(step.expression) if isinstance(part, Call)
        }
        is_unsure = functions & {"relevel", "stats::relevel"} or self.unfixed & set(step.columns)
        if isinstance(dtype, pd.CategoricalDtype) and (dtype.categories.empty or is_unsure):
            self.unfixed.add(step.name)
        else:
            self.unfixed.discard(step.name)

    def _fixed_levels(self) -> dict[str, LevelSet]:
        return {
            name: LevelSet(list(dtype.categories), dtype.ordered)
            for name, dtype in self.sample.dtypes.items()
            if isinstance(dtype, pd.CategoricalDtype) and name not in self.unfixed
        }

    def _mutate(self, saved: SavedPart) -> Iterator[Step]:
        for name, formula in saved["inputs"].pairs:
            # A constant is saved as it is, and any other expression as a one-sided formula.
            code = formula.items[1].code if formula.is_call_of("~") else formula.code
            if not name or name == code:
                raise ValueError(f"{code:.80} has no name, as in step_mutate(name = ...)")
            if code == "NULL":
                yield DropColumns([name])
                continue
            expression = in_base_r(parse(code), self._fixed_levels())
            read = [x for x in names_in(expression) if x in self.sample or x not in BUILT_IN]
            yield Mutate(name, expression, list(dict.fromkeys(read)), code)

    def _interact(self, saved: SavedPart) -> Iterator[Step]:
        levels = recorded_levels(self.recipe.get("orig_lvls"))
        levels |= recorded_levels(self.recipe.get("levels")) | self._fixed_levels()
        separator = saved["sep"].text
        products = []
        for terms in saved["objects"].items:
            encoding = batch_encoding(terms, self.sample, levels)
            positions = {
                name.replace(":", separator): position
                for position, name in enumerate(encoding.columns)
                if ":" in name
            }
            products.append(Products(encoding, positions))
        yield Interact(products)
