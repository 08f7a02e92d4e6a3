"""Whole processes, beside the short script that a user would otherwise run."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.work import LAB_SOURCE, ROOT, Work

R_LAB = """
for (file in commandArgs(TRUE)) source(file)
run <- function(d, target, o) { set.seed(1); .experiment(d, target, 10, 1, o, 100)$cost }
data(BreastCancer, package = "mlbench")
for (o in c("optim", "nlminb")) run(BreastCancer[-1], "Class", o)
run(iris, "Species", "optim")
"""
R_TRAIN = """
d <- read.csv("{0}.csv", stringsAsFactors = TRUE); rows <- sample(nrow(d), 0.8 * nrow(d))
fit <- nnet::nnet(y ~ ., d[rows, ], size = 100, maxit = 200, MaxNWts = 1e4, decay = 1)
mean(predict(fit, d[-rows, ], type = "class") == d$y[-rows])
"""
SKLEARN_TRAIN = """
import joblib, pandas as pd
from sklearn import model_selection, neural_network, pipeline, preprocessing
d = pd.read_csv("{0}.csv"); y = d.pop("y")
X, X_test, y, y_test = model_selection.train_test_split(d, y, test_size=0.2, random_state=0)
net = neural_network.MLPClassifier(random_state=0)
model = pipeline.make_pipeline(preprocessing.StandardScaler(), net).fit(X, y)
print(model.score(X_test, y_test)); joblib.dump(model, "{0}.joblib")
"""
SKLEARN_TRAIN_MIXED = """
import joblib, pandas as pd
from sklearn import compose, impute, neural_network, pipeline, preprocessing
d = pd.read_csv("{0}.csv").dropna(subset="y"); y = d.pop("y")
numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
text = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
is_number = compose.make_column_selector(dtype_include="number")
columns = compose.make_column_transformer((numbers, is_number), remainder=text)
model = pipeline.make_pipeline(columns, neural_network.MLPClassifier(random_state=0))
joblib.dump(model.fit(d, y), "{0}.joblib")
"""
SKLEARN_PREDICT = """
import sys, joblib, pandas as pd
d = pd.read_csv("{0}.csv").drop(columns="y")
pd.Series(joblib.load("{1}.joblib").predict(d)).to_csv(sys.stdout)
"""
# A real table with factors and gaps, quoted as R saves it, and its rows drawn 500,000 times.
R_SURVEY = """
d <- MASS::survey; names(d)[1] <- "y"; write.csv(d, "survey.csv", row.names = FALSE); set.seed(1)
write.csv(d[sample(nrow(d), 5e5, TRUE), ], "surveys.csv", row.names = FALSE)
"""


def process(*command: object):
    def job() -> None:
        folder = os.environ["BENCHMARK_SCRATCH"]
        subprocess.run([*map(str, command)], cwd=folder, check=True, capture_output=True)

    return job


def ours(line: str):
    return partial(process, sys.executable, "-m", "rnnport", *line.split())


def python(script: str, *names: str):
    return partial(process, sys.executable, "-c", script.format(*names))


def write_tables() -> None:
    import pandas as pd

    from benchmarks.deep import Job

    folder = Path(os.environ["BENCHMARK_SCRATCH"])
    if not (folder / "small.model").exists():
        for name, rows in (("small", 500), ("medium", 20_000), ("large", 500_000)):
            X, y = Job(rows, (9, 3), 1, 1).data()
            table = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=[f"c{k}" for k in y])
            table.to_csv(folder / f"{name}.csv", index=False)
        process("Rscript", "-e", R_SURVEY.strip())()
        python(SKLEARN_TRAIN_MIXED, "survey")()()
        ours("train survey.csv --target y --out survey.model")()()
        python(SKLEARN_TRAIN, "small")()()
        ours("train small.csv --target y --out small.model")()()


def train(name: str, rows: str, **more) -> Work:
    runners = {
        "rnnport": ours(f"train {name}.csv --target y --out {name}.model"),
        "scikit-learn": python(SKLEARN_TRAIN, name),
    }
    return Work(f"rnnport train, {rows} rows", runners | more, prepare=write_tables)


def predict(model: str, name: str, rows: str) -> Work:
    runners = {
        "rnnport": ours(f"predict {model}.model {name}.csv"),
        "scikit-learn": python(SKLEARN_PREDICT, name, model),
    }
    return Work(f"rnnport predict, {rows}", runners, prepare=write_tables)


EXPERIMENT = ROOT / "rnnport" / "crosscheck" / "experiment.R"
WORKS = [
    Work("rnnport --help", {"rnnport": ours("--help")}),
    Work(
        "rnnport lab",
        {
            "rnnport": ours("lab"),
            "R": partial(process, "Rscript", "-e", R_LAB.strip(), EXPERIMENT, LAB_SOURCE),
        },
    ),
    Work("rnnport validate", {"rnnport": partial(ours("validate"), LAB_SOURCE)}),
    Work(
        "rnnport data",
        {
            "rnnport": ours("data MASS::crabs"),
            "R": partial(process, "Rscript", "-e", "str(MASS::crabs)"),
        },
    ),
    train("small", "500", nnet=partial(process, "Rscript", "-e", R_TRAIN.format("small").strip())),
    train("medium", "20,000"),
    predict("small", "small", "500 rows"),
    predict("small", "large", "500,000 rows"),
    predict("survey", "surveys", "500,000 rows with text and gaps"),
]
