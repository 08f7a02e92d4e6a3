"""Watching a training run: its history, and when to stop."""

import math
from collections.abc import Callable

from rnnport.arrays import Array
from rnnport.engine.interface import SummedLoss


class StopTraining(Exception):
    """Raised through whichever solver is running."""


class Monitor:
    """It stops once the validation cost has not fallen by `tol` in more than `patience` epochs."""

    def __init__(
        self,
        validation: SummedLoss | None,
        patience: int | None,
        tol: float,
        report: Callable[[dict[str, float]], None],
    ) -> None:
        self.validation = validation
        self.patience = patience
        self.tol = tol
        self.report = report
        self.history: list[dict[str, float]] = []
        self.best: Array | None = None
        self.best_epoch = 0
        self.best_cost = math.inf
        self.waited = 0

    def record(self, theta: Array, cost: float, accuracy: float | None) -> None:
        entry = {"cost": cost} if accuracy is None else {"cost": cost, "accuracy": accuracy}
        if self.validation is not None:
            sums = self.validation(theta, with_gradient=False)
            m = self.validation.total_weight
            entry["validation_cost"] = sums.loss / m
            if accuracy is not None:
                entry["validation_accuracy"] = sums.correct / m
        self.history.append(entry)
        self.report(entry)
        if self.patience is None:
            return
        held_out = entry["validation_cost"]
        self.waited = 0 if held_out < self.best_cost - self.tol else self.waited + 1
        if held_out < self.best_cost:
            self.best = theta.copy()
            self.best_epoch = len(self.history)
            self.best_cost = held_out
        if self.waited > self.patience:
            raise StopTraining
