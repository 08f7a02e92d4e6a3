"""What rnnport train reports, for people and as JSON."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rnnport.cli.report import aligned_table, confusion_table, counted, some
from rnnport.estimators.assessment import MODELS, Assessment
from rnnport.estimators.assessment_metrics import class_scores
from rnnport.estimators.model import Model
from rnnport.estimators.origins import fillings
from rnnport.tables.training_set import TrainingSet

MOST_LISTED = 10
MOST_CLASSES = 30  # in a printed confusion matrix
TITLES = {
    "log_loss": "Log loss",
    "auc": "AUC",
    "accuracy": "Accuracy",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R-squared",
}


@dataclass(frozen=True)
class TrainingReport:
    data: TrainingSet
    model: Model
    rows_train: int
    held_out: Assessment | None
    path: Path

    @cached_property
    def missing(self) -> dict[str, int]:
        """The number of gaps in each column that has any, the largest first."""
        gaps = self.data.X.isna().sum().sort_values(ascending=False, kind="stable")
        return gaps[gaps > 0].to_dict()

    def filled(self) -> dict[str, str]:
        words = fillings(self.model.features)
        return {name: words[name] for name in self.missing if name in words}

    def as_json(self) -> dict[str, object]:
        data = self.data
        model = self.model
        held = self.held_out
        by_class = held if held and held.classes else None
        return {
            "target": data.y.name,
            "task": data.task,
            "task_reason": data.task_reason,
            "classes": list(model.target.names) if data.task == "classification" else None,
            "rows": data.n_rows,
            "rows_dropped": data.n_rows - len(data.y),
            "missing": self.missing,
            "filled": self.filled(),
            "rows_train": self.rows_train,
            "rows_test": len(held.actual) if held else 0,
            "columns": list(model.features.encoder.kinds),
            "columns_left_out": data.left_out,
            "layers": model.network.sizes,
            "solver": model.run.solver,
            "alpha": model.run.alpha,
            "iterations": model.run.n_iter,
            "scores": held and {name: _all_scores(held, name) for name in MODELS},
            "beats": held and held.beats,
            "verdict": held and verdict(held),
            "fold_losses": held and held.fold_losses,
            "importance": held and held.importance,
            "accuracy": by_class and by_class.scores["network"]["accuracy"],
            "baseline_accuracy": by_class and by_class.scores["constant"]["accuracy"],
            "baseline_class": by_class and _commonest(by_class),
            "confusion_matrix": by_class and by_class.confusion().tolist(),
            "notes": data.notes,
            "model": str(self.path),
        }

    def lines(self) -> Iterator[str]:
        yield from self._preparation()
        held = self.held_out
        if held:
            yield ""
            yield from _scores(held)
            yield f"\n{verdict(held)}"
            if self.model.settings.class_weight:
                yield "Class weights raise the log loss by design: judge by AUC and recall."
            if held.classes:
                yield from _classes(held)
            if held.importance:
                yield from _importance(held)
        yield f"\nSaved the model to {self.path}"

    def _preparation(self) -> Iterator[str]:
        data = self.data
        model = self.model
        run = model.run
        yield f"Task: {data.task} of {data.y.name}, since {data.task_reason}"
        dropped = data.n_rows - len(data.y)
        held_out = len(data.y) - self.rows_train
        yield (
            f"Rows: {data.n_rows} read, {dropped} dropped for missing values"
            f"{f' of {data.y.name}' if dropped else ''}, {self.rows_train} trained on"
            f"{f', {held_out} held out' if held_out else ''}"
        )
        yield f"Columns used: {some(list(model.features.encoder.kinds), 20)}"
        reasons: dict[str, list[str]] = {}
        for name, reason in data.left_out.items():
            reasons.setdefault(reason, []).append(name)
        for reason, names in reasons.items():
            yield f"Left out: {some(names, 20)} ({reason})"
        filled = list(self.filled().items())
        if filled:
            yield f"Filled in {counted(sum(self.missing.values()), 'missing value')}:"
            for name, filling in filled[:MOST_LISTED]:
                yield f"  {name}: {self.missing[name]} with {filling}"
            rest = filled[MOST_LISTED:]
            if rest:
                yield f"  and others in {some([name for name, _ in rest])}"
        yield (
            f"Network: {'-'.join(map(str, model.network.sizes))}, "
            f"{counted(run.n_iter, 'iteration')} of {run.solver}, alpha {run.alpha:g}"
        )


def verdict(held: Assessment) -> str:
    if not held.beats["constant"]:
        rival = "the constant answer"
        if not held.beats["linear"]:
            rival += " or a linear model"
    elif not held.beats["linear"]:
        rival = "a linear model"
    else:
        return "The network is better than a linear model and the constant answer."
    rows = counted(len(held.actual), "held-out row")
    return f"The network is no better than {rival}, as far as {rows} can tell."


def _commonest(held: Assessment) -> str:
    return held.classes[held.answers["constant"].mean(0).argmax()]


def _all_scores(held: Assessment, model: str) -> dict[str, object]:
    return {**held.scores[model], **(class_scores(held.confusion(model)) if held.classes else {})}


def _cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _loss_form(held: Assessment) -> str:
    """A format that gives the network's loss at least three digits."""
    if held.classes:
        return "z.3f"
    size = held.scores["network"]["rmse"] or 1
    return f"z,.{max(0, 2 - math.floor(math.log10(size)))}f" if 1e-6 < size < 1e15 else ".3g"


def _scores(held: Assessment) -> Iterator[str]:
    scores = held.scores
    form = _loss_form(held)
    losses = held.fold_losses
    if len(losses) > 1:
        yield (
            f"Each row was held out once, in {len(losses)} folds. "
            f"A fold's {held.loss_name} ran from {min(losses):{form}} to {max(losses):{form}}."
        )
    if held.classes:
        yield f"Held-out accuracy: {scores['network']['accuracy']:.1%}"
        yield f"Baseline: {scores['constant']['accuracy']:.1%} (always {_commonest(held)!r})\n"
    forms = {"accuracy": ".1%", "auc": ".3f", "r2": "z.3f"}
    body = [
        [TITLES[name], *(_cell(scores[model][name], forms.get(name, form)) for model in MODELS)]
        for name in scores["network"]
    ]
    yield aligned_table([["Held out", *MODELS], *body])


def _classes(held: Assessment) -> Iterator[str]:
    counts = held.confusion()
    scores = [class_scores(held.confusion(model)) for model in MODELS]
    columns = [each[name] for name in ("recall", "precision") for each in scores]
    body = [
        [name, counts[k].sum(), *(_cell(column[k], ".1%") for column in columns)]
        for k, name in enumerate(held.classes)
    ]
    heads = [["", "", "recall", "", "", "precision", "", ""], ["Class", "rows", *MODELS * 2]]
    yield "\n" + aligned_table([*heads, *body])
    if len(held.classes) <= MOST_CLASSES:
        yield "\n" + confusion_table(held.classes, counts.tolist())


def _importance(held: Assessment) -> Iterator[str]:
    rises = list(held.importance.items())
    form = _loss_form(held)
    yield f"\nImportance: the rise in {held.loss_name} when a column is shuffled"
    yield aligned_table([[f"  {name}", format(rise, form)] for name, rise in rises[:MOST_LISTED]])
    if len(rises) > MOST_LISTED:
        yield f"  and {counted(len(rises) - MOST_LISTED, 'more column')}"
