"""The lab's cases on an R file and a Python port, with a verdict on each."""

import copy
import importlib.util
import inspect
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.crosscheck import cases
from rnnport.crosscheck.answers import CannotRun, Oracle
from rnnport.crosscheck.cases import SIGNATURES, Lab, LabCall, Limit
from rnnport.crosscheck.closeness import Tolerance, gaps, largest
from rnnport.crosscheck.comparison import Discrepancy, compare
from rnnport.crosscheck.draws import SeededCall, seeded, stream_fault
from rnnport.crosscheck.functions import RFunction
from rnnport.crosscheck.parts import Pair, pairs, python_name
from rnnport.crosscheck.session import Session
from rnnport.lab import functions as own_port

EXPERIMENT = Path(__file__).with_name("experiment.R")
PORT_MODULE = "rnnport_port"
LAB_STEPS = 100
# Other networks magnify rounding: with tanh, the weights of two right programs differ by 3e-13
# after 10 steps on iris, and by 8e-5 after 100.
PORT_STEPS = 10
STEP = 1e-5
# Right gradients were within 3e-10 of the slope, or 3e-7 where log(1 - sigmoid) loses digits.
SLOPE = Limit(1e-6, relative=True)
SATURATED = (
    "R's cost was NaN or infinite at a point on the way, as log(0) is at a saturated unit. "
    "A port whose cost is finite there takes other steps."
)
OTHER = (
    "`validate` knows only the lab's functions, with the lab's arguments and one hidden layer. "
    "For any other, use rnnport.crosscheck.assert_agrees."
)


class Verdict(NamedTuple):
    function: str
    case: str
    difference: float
    limit: Limit
    fault: Discrepancy | None


class Validation(NamedTuple):
    r_version: str
    verdicts: list[Verdict]
    not_compared: list[str]  # the lab's functions that the R file lacks


def validate_files(r_file: Path, port_file: Path | None) -> Validation:
    session = lab_session(r_file)
    verdicts = validate(session, load_port(port_file) if port_file else None)
    absent = [name for name in SIGNATURES if name not in session.functions]
    return Validation(session.version, verdicts, absent)


def lab_session(path: Path) -> Session:
    if not path.is_file():
        raise CannotRun(f"there is no file {path}")
    return Session([path, EXPERIMENT])


def validate(oracle: Oracle, port: ModuleType | None = None) -> list[Verdict]:
    """Without `port`, R must have all of the lab's functions, and rnnport's own are the port."""
    needed = SIGNATURES if port is None else ("costFunction", "gradFunction")
    absent = [name for name in needed if name not in oracle.functions]
    if absent:
        raise CannotRun(f"the R file does not define {', '.join(absent)}. {OTHER}")
    names = [name for name in SIGNATURES if name in oracle.functions]
    in_r: dict[str, Callable] = {name: _r_function(oracle, name) for name in names}
    in_python = _python_functions(port or own_port, names)
    if in_r.keys() >= cases.FOR_TRAINING:
        in_r[".experiment"] = RFunction(oracle, ".experiment")
        in_python[".experiment"] = partial(cases.experiment, in_python)
    verdicts: list[Verdict] = []
    for trial in cases.trials(LAB_STEPS if port is None else PORT_STEPS):
        if trial.function in in_r:
            verdicts += _judge(trial, _run("R", in_r, trial), _run("Python", in_python, trial))
    if port is not None:
        verdicts += [*_slopes("R", in_r), *_slopes("Python", in_python)]
    return verdicts


def load_port(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(PORT_MODULE, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise CannotRun(f"there is no Python file {path}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.resolve().parent))  # as when Python runs a script
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise CannotRun(f"{path} raised {type(error).__name__}: {error}") from None
    return module


def _r_function(oracle: Oracle, name: str) -> RFunction:
    given, wanted = oracle.functions[name], SIGNATURES[name]
    # Arguments go by position, so they may have other names, but not each other's.
    moved = any(a != b and a in wanted for a, b in zip(given, wanted, strict=False))
    if moved or (len(given) < len(wanted) and "..." not in given):
        raise CannotRun(
            f"in R, {name} takes ({', '.join(given)}), not ({', '.join(wanted)}). {OTHER}"
        )
    return RFunction(oracle, name)


def _python_functions(port: ModuleType, names: list[str]) -> dict[str, Callable]:
    """The port may spell costFunction as cost_function, and rand.Weights as rand_weights."""
    defined = {name: value for name, value in vars(port).items() if callable(value)}
    functions = {}
    for name in names:
        word = python_name(name)
        snake_case = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower()
        function = defined.get(snake_case) or defined.get(word)
        if function:
            functions[name] = _checked(function, name)
    absent = ", ".join(python_name(name) for name in names if name not in functions)
    if absent:
        raise CannotRun(
            f"the port does not define {absent}. Where the R file has the lab's own, "
            f"import it from rnnport. {OTHER}"
        )
    return functions


def _checked(function: Callable, name: str) -> Callable:
    word = python_name(name)
    wanted = [python_name(parameter) for parameter in SIGNATURES[name]]
    try:
        inspect.signature(function).bind(*wanted)
    except TypeError:
        given = inspect.signature(function)
        raise CannotRun(
            f"in Python, {word} takes {given}, not ({', '.join(wanted)}). {OTHER}"
        ) from None
    return function


def _run(side: str, lab: Lab, trial: LabCall) -> SeededCall:
    try:
        # A port may change its arguments, which R never does.
        return seeded(partial(lab[trial.function], *copy.deepcopy(trial.args)), trial.seed)
    except CannotRun:
        raise
    except SystemExit:
        raise CannotRun(f"the port quit in {trial.function}") from None
    except Exception as error:
        what = str(error)
        if side == "Python":
            what = f"the port raised {type(error).__name__} in {trial.function}: {error}"
            what += _line_in_port(error)
        raise CannotRun(f"{what.replace('.experiment', 'training')}\n{OTHER}") from None


def _line_in_port(error: Exception) -> str:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == PORT_MODULE:
            return f" ({frame.f_code.co_filename}, line {line})"
    return ""


def _judge(trial: LabCall, in_r: SeededCall, in_python: SeededCall) -> Iterator[Verdict]:
    for function, name, limit, part in trial.cases:
        theirs, ours = (cases.part_of(run.result, part) for run in (in_r, in_python))
        scale = _scale(theirs) if limit.relative else 1
        faults, gap = compare(theirs, ours, Tolerance(atol=limit.size * scale))
        in_draws = stream_fault(in_r, in_python) if function == "rand.Weights" else None
        if in_draws:
            faults = [in_draws]
        if faults and function in ("optim", "nlminb") and not cases.part_of(in_r.result, "finite"):
            faults = [faults[0]._replace(cause=SATURATED)]
        yield Verdict(function, name, gap / scale, limit, faults[0] if faults else None)


def _scale(value: object) -> float:
    arrays = [part.in_r for part in pairs(value, value) if isinstance(part, Pair)]
    return max((largest(array) for array in arrays if array.dtype != object), default=0) or 1


def _slopes(side: str, lab: Lab) -> Iterator[Verdict]:
    """One side's gradient against central differences of its own cost."""

    def at(function: str, *args: object) -> Array:
        return np.ravel(np.asarray(_run(side, lab, LabCall(function, args, [])).result, float))

    for name, (theta, *data) in cases.networks():
        rises = [
            at("costFunction", theta + e, *data) - at("costFunction", theta - e, *data)
            for e in STEP * np.eye(len(theta))
        ]
        slopes = np.ravel(rises) / (2 * STEP)
        gradient = at("gradFunction", theta, *data)
        size = math.inf
        text = f"{side}'s gradient is not the slope of its own cost"
        if slopes.shape == gradient.shape and np.isfinite(slopes).all():
            gap = gaps(slopes, gradient)
            worst = gap.argmax()
            size = float(gap[worst]) / (largest(slopes) or 1)
            text += f": at weight {worst + 1} it is {gradient[worst]:.8g}, not {slopes[worst]:.8g}"
        fault = Discrepancy(size, f"{text}.") if size > SLOPE.size else None
        yield Verdict(f"{side}'s gradient", name, size, SLOPE, fault)
