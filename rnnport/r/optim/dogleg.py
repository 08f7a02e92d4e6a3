"""The search of R's ``nlminb``, without bounds: Gay (1983), ACM TOMS algorithm 611."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from rnnport.arrays import Array
from rnnport.r.optim.curvature import DENSE_UP_TO, PairedFactor, TriangularFactor
from rnnport.r.optim.differences import stewart
from rnnport.r.optim.problem import Counts, OptimProblem, Vector, require_finite_start
from rnnport.r.optim.trust_region import Candidate, QuadraticModel, norm

MESSAGES = {
    3: "X-convergence",
    4: "relative convergence",
    5: "both X-convergence and relative convergence",
    6: "absolute function convergence",
    7: "singular convergence",
    8: "false convergence",
    9: "function evaluation limit reached without convergence",
    10: "iteration limit reached without convergence",
}


@dataclass(frozen=True)
class NlminbResult:
    """What `nlminb` returns.

    Attributes
    ----------
    par : ndarray or Series
        The parameters found, with the start's names.
    objective : float
        The function there.
    convergence : int
        0 if it converged, and otherwise 1.
    iterations : int
        The steps taken.
    evaluations : Counts
        The calls of the objective and of the gradient. Differences count among the latter.
    message : str
        Why it stopped.

    Examples
    --------
    >>> from rnnport import r
    >>> r.nlminb([0], lambda x: np.cosh(x - 3), control={"iter.max": 1}).message
    'iteration limit reached without convergence (10)'
    """

    par: Vector
    objective: float
    convergence: int
    iterations: int
    evaluations: Counts
    message: str


class DoglegSearch:
    """x, f and g belong to the start of the current iteration."""

    def __init__(self, problem: OptimProblem, scale: Array, settings: dict[str, float]) -> None:
        self.problem = problem
        self.scale = scale
        self.settings = settings
        self.x = problem.start
        self.f = problem.value(self.x)
        require_finite_start(self.f)
        self.n_values, self.n_gradients = 1, 0
        # Differences need the Hessian's diagonal, which only the dense factor shows.
        dense = len(scale) <= DENSE_UP_TO or not problem.gr
        self.factor = (TriangularFactor if dense else PairedFactor)(scale)
        self.g = np.zeros(len(scale))
        self.g = self.gradient(self.x, self.f)
        self.radius = settings["step.min"]
        self.probed: float | None = None

    def run(self) -> NlminbResult:
        iterations = 0
        code = 0
        while not code:
            self.trace(iterations)
            if iterations + 1 > self.settings["iter.max"]:
                code = 10
                break
            iterations += 1
            best, growth, code = self.iterate()
            if best is None:
                break
            x = self.x + best.step
            g = self.gradient(x, best.value)
            if not code:
                self.learn(best, growth, g)
            self.x, self.f, self.g = x, best.value, g
        self.trace(iterations)
        counts = Counts(self.n_values, self.n_gradients)
        par = self.problem.named(self.x)
        message = f"{MESSAGES[code]} ({code})"
        return NlminbResult(par, self.f, int(code > 6), iterations, counts, message)

    def trace(self, iteration: int) -> None:
        every = int(self.settings["trace"])
        if every and iteration % every == 0:
            print(f"{iteration:3d}:{self.f:#14.8g}:", *(f"{value:#8g}" for value in self.x))

    def gradient(self, x: Array, f: float) -> Array:
        if self.problem.gr:
            self.n_gradients += 1
            return self.problem.gradient(x)
        assert isinstance(self.factor, TriangularFactor)
        noise = self.settings["diff.g"]
        diagonal = (self.factor.matrix**2).sum(1)
        g, calls = stewart(self.problem.value, x, f, self.g, diagonal, self.scale, noise)
        self.n_gradients += calls
        return g

    def evaluate(self, candidate: Candidate) -> None:
        candidate.value = self.f
        if candidate.length > 0:
            candidate.value = self.problem.value(self.x + candidate.step)
            self.n_values += 1
            if math.isnan(candidate.value):
                warnings.warn("the objective gave NaN, taken as +inf", RuntimeWarning, stacklevel=5)
                candidate.value = math.inf

    def iterate(self) -> tuple[Candidate | None, float | None, int]:
        """Try candidates until one is accepted or a test stops the search.

        Returns the best one that lowered f, the radius's factor (None if it depends on the next
        gradient), and the stopping code or 0.
        """
        model = QuadraticModel(self.g, self.scale, self.factor)
        self.probed = None
        best: Candidate | None = None
        shrinking = growing = False
        failures = 0  # evaluations since the best one
        while self.n_values + 1 <= self.settings["eval.max"]:
            trial = model.candidate(self.radius)
            if not (best and growing and trial.predicted <= 1.2 * (self.f - best.value)):
                self.evaluate(trial)
                change = self.relative_size(trial.step)
            fallback = best is not None and not trial.value < best.value
            judged = best if best and fallback else trial
            failures = failures + 1 if fallback else 0
            best = judged if judged.value < self.f else None
            ratio = trial.length / judged.length if fallback and shrinking else 1.0
            if shrinking and failures == 3:
                return judged, ratio, 0
            verdict, growth = self.judge(judged, model, growing, shrinking or fallback)
            weak = verdict in ("rejected", "poor")
            code = self.stop_code(judged, model, trial.newton, change, fallback, weak)
            if code or verdict not in ("rejected", "enlarged"):
                return best, growth, code
            assert growth is not None
            self.radius = growth * ratio * judged.length
            shrinking = verdict == "rejected"
            growing = verdict == "enlarged"
        return best, None, 9

    def judge(
        self, step: Candidate, model: QuadraticModel, growing: bool, cautious: bool
    ) -> tuple[str, float | None]:
        fall = self.f - step.value
        slope = step.slope
        if not fall > 1e-4 * step.predicted and not growing:
            return "rejected", max(0.1, slope / (2 * (slope + fall))) if fall < 0 else 0.5
        if fall <= 0.1 * step.predicted:
            return "poor", 0.5
        if fall < -0.75 * slope or cautious:
            return "ordinary", None
        growth = 4.0 if fall >= -0.875 * slope else max(2.0, slope / (2 * (slope + fall)))
        if step.newton or model.newton_length < 2 * step.length or model.q / 2 < 1.2 * fall:
            return "very good", growth
        return "enlarged", growth

    def stop_code(
        self,
        step: Candidate,
        model: QuadraticModel,
        newton: bool,
        change: float,
        fallback: bool,
        weak: bool,
    ) -> int:
        """`newton` and `change` describe the latest trial, even if an earlier one is judged."""
        limits = self.settings
        P = step.predicted
        trusted = self.f - step.value <= 2 * P
        negligible = limits["sing.tol"] * abs(self.f)
        if trusted:
            in_f = 0 < model.q / 2 <= limits["rel.tol"] * abs(self.f) or model.q == P == 0
            in_x = newton and not fallback and change <= limits["x.tol"]
            if in_f and in_x:
                return 5
            if in_f or in_x:
                return 4 if in_f else 3
            if negligible >= P and (newton or step.length > limits["step.max"]):
                return 7
        if abs(min(self.f, step.value)) < limits["abs.tol"]:
            return 6
        if trusted and not newton and self.probe(step, model, negligible):
            return 7
        return 8 if weak and change <= limits["xf.tol"] else 0

    def probe(self, step: Candidate, model: QuadraticModel, negligible: float) -> bool:
        """Whether even a step of length step.max promises next to nothing."""
        reach = self.settings["step.max"]
        P = step.predicted
        if step.length <= reach:
            due = negligible > P and model.newton_length > 2 * reach
        else:
            share = reach / step.length
            due = share < 0.5 and share * (2 - share) * P < negligible
        if not due:
            return False
        if self.probed is None:
            self.probed = model.candidate(reach).predicted
            model.q = -2 * self.probed  # R's later steps in this iteration depend on this
        return self.probed <= negligible

    def relative_size(self, step: Array) -> float:
        moved = self.x + step
        extent = (self.scale * (abs(moved) + abs(self.x))).max()
        return (self.scale * abs(moved - self.x)).max() / extent if extent else 0.0

    def learn(self, step: Candidate, growth: float | None, g: Array) -> None:
        """Set the next radius, and make a damped BFGS update of the Hessian."""
        s = step.step
        y = g - self.g
        w = self.factor.transposed_times(s)
        Hs = self.factor.times(w)
        h = w @ w
        ys = y @ s
        if growth is None:
            well_modelled = norm((Hs - y) / self.scale) <= norm(g / self.scale) / 2
            growth = 2 if well_modelled or g @ s < 0.75 * step.slope else 1
        self.radius = growth * step.length
        if ys < 0.1 * h:
            theta = 0.9 * h / (h - ys)
            y = theta * y + (1 - theta) * Hs
            ys = 0.1 * h
        if h > 0:
            self.factor.update(y / (np.sqrt(h) * np.sqrt(ys)) - Hs / h, w)
