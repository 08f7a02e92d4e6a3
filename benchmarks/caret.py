"""caret's train beside R's, alone and with two workers."""

from functools import partial

from benchmarks.work import Work, r_job
from rnnport import caret, r
from rnnport.r.datasets.libraries import find_packages

# For each data set, its package and its outcome.
DATA = {
    "iris": ("datasets", "Species"),
    "Sonar": ("mlbench", "Class"),
    "Vehicle": ("mlbench", "Class"),
    "Boston": ("MASS", "medv"),
}
TWO_WORKERS = "; doParallel::registerDoParallel(2)"


def our_train(name: str, method: str, control: dict, options: dict):
    package, outcome = DATA[name]
    data = r.data(name, package)

    def job() -> float:
        r.set_seed(1)
        settings = caret.trainControl(**control)
        steps = ["center", "scale"]
        fit = caret.train(f"{outcome} ~ .", data, method, steps, trControl=settings, **options)
        return fit.results[fit.metric].iloc[-1]

    return job


def their_train(workers: str, name: str, method: str, control: dict, options: dict):
    package, outcome = DATA[name]
    setup = f"suppressMessages(library(caret)); data({name}, package = '{package}'){workers}"
    return r_job(
        setup,
        f"""set.seed(1)
        fit <- train({outcome} ~ ., {name}, '{method}', c('center', 'scale'),
                     trControl = trainControl({r_arguments(control)}), {r_arguments(options)})
        tail(fit$results[[fit$metric]], 1)""",
    )


def r_arguments(arguments: dict) -> str:
    texts = {k: str(v).upper() if isinstance(v, bool) else repr(v) for k, v in arguments.items()}
    return ", ".join(f"{name} = {text}" for name, text in texts.items())


def tuning(name: str, method: str, shape: str, control: dict, **options) -> Work:
    if method != "neuralnet":
        options["trace"] = False
    job = (name, method, control, options)
    runners = {
        "rnnport": partial(our_train, *job),
        "caret": partial(their_train, "", *job),
        "caret, two workers": partial(their_train, TWO_WORKERS, *job),
    }
    return Work(f"train, {method}, {name}, {shape}", runners)


REPEATED = {"method": "repeatedcv", "number": 10, "repeats": 10}
WORKS = [
    tuning("iris", "nnet", "900 fits", REPEATED),
    tuning("Sonar", "nnet", "225 fits", {}),
    tuning("Vehicle", "nnet", "225 fits", {}),
    tuning("Vehicle", "multinom", "300 fits", REPEATED),
    tuning("Boston", "avNNet", "90 fits of 5 networks", {"method": "cv"}, linout=True),
]
if find_packages("neuralnet", None):  # Debian has no such R package
    WORKS.append(tuning("Boston", "neuralnet", "30 fits", {"method": "cv"}, threshold=20))
