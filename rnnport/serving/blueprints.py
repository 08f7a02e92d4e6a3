"""A workflow's blueprint, which prepares new rows by a recipe, by a formula or not at all."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from rnnport.serving import prototypes
from rnnport.serving.batch_terms import batch_encoding
from rnnport.serving.parts import SavedPart
from rnnport.serving.recipes import RecipeReader, recorded_levels
from rnnport.steps import Step
from rnnport.steps.columns import DropColumns
from rnnport.steps.conversion import ConvertTypes
from rnnport.steps.labels import LevelSet, Relabel
from rnnport.steps.model_matrix import ModelMatrix

NOVEL_LEVEL = "(a new level)"


class Preparation(NamedTuple):
    conversion: ConvertTypes
    levels: dict[str, LevelSet]  # of the columns in training
    sample: pd.DataFrame  # a made-up row after the steps
    steps: Sequence[Step] = ()  # those that the model's author wrote
    final_steps: Sequence[Step] = ()  # those that R adds


def read_blueprint(blueprint: SavedPart, needed: Sequence[str]) -> Preparation:
    """`needed` are the columns that the network reads."""
    columns = dict(blueprint["ptypes"]["predictors"].pairs)
    if "recipe_blueprint" in blueprint.classes:
        prepared = _by_recipe(blueprint, columns, needed)
    elif "formula_blueprint" in blueprint.classes:
        prepared = _by_formula(blueprint, columns, needed)
    elif "xy_blueprint" in blueprint.classes:
        prepared = _as_they_are(blueprint, columns)
    else:
        raise ValueError(f"its blueprint {blueprint.classes[0]} cannot be reproduced")
    for name in needed:
        if name not in prepared.sample:
            raise ValueError(f"its steps do not give its network's column {name!r} here")
    return prepared


def _as_they_are(blueprint: SavedPart, columns: prototypes.Prototypes) -> Preparation:
    levels = prototypes.level_sets(columns)
    keeps_unseen = blueprint.get("allow_novel_levels").flag()
    factors = {name: known for name, known in levels.items() if known.ordered or not keeps_unseen}
    conversion = prototypes.conversion(columns, factors)
    return Preparation(conversion, levels, prototypes.sample_row(conversion, levels))


def _by_recipe(
    blueprint: SavedPart, columns: prototypes.Prototypes, needed: Sequence[str]
) -> Preparation:
    recipe = blueprint["recipe"]
    # R demands the columns of every role, such as an ID. Here only those that a step reads count.
    others = {
        name: column
        for table in blueprint.get("extra_role_ptypes").items
        for name, column in table.pairs
        if name not in columns and column.node.type != "list"
    }
    start = _as_they_are(blueprint, columns | others)
    reader = RecipeReader(recipe, start.sample, start.levels.keys() - start.conversion.factors)
    steps = reader.steps()
    final = recorded_levels(recipe.get("levels"))
    factors = {name: final[name] for name in needed if name in final and name in reader.sample}
    final_steps = [Relabel(factors, "keep to the levels in training of")] if factors else []
    read = {*needed, *(name for step in steps if _reads_values(step) for name in step.columns)}
    columns = columns | {name: column for name, column in others.items() if name in read}
    conversion = _as_they_are(blueprint, columns).conversion
    levels = recorded_levels(recipe.get("orig_lvls")) | start.levels
    return Preparation(conversion, levels, reader.sample, steps, final_steps)


def _reads_values(step: Step) -> bool:
    return not isinstance(step, DropColumns)


def _by_formula(
    blueprint: SavedPart, columns: prototypes.Prototypes, needed: Sequence[str]
) -> Preparation:
    levels = prototypes.level_sets(columns)
    for name, labels in blueprint.get("levels").pairs:
        if name in columns:
            levels.setdefault(name, LevelSet(labels.texts))
    factors = dict(levels)
    if blueprint.get("allow_novel_levels").flag():
        # R gives a new level a column that the network does not read.
        for name, known in levels.items():
            if not known.ordered:
                factors[name] = LevelSet([*known.levels, NOVEL_LEVEL], for_unseen=NOVEL_LEVEL)
    conversion = prototypes.conversion(columns, factors)
    sample = prototypes.sample_row(conversion, levels)
    indicators = blueprint["indicators"].text
    terms = blueprint["terms"]["predictors"]
    passed = []
    if indicators == "none":
        passed = [name for name, kind in conversion.kinds.items() if kind in ("factor", "text")]
    encoding = batch_encoding(terms, sample, factors, indicators == "one_hot", needed, passed)
    step = ModelMatrix(encoding, passed)
    return Preparation(conversion, levels, prototypes.applied(step, sample), [step])
