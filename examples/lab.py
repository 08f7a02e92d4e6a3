"""The R lab, ported line by line. It prints the numbers that R prints."""

import numpy as np

from rnnport import (
    class_y,
    costFunction,
    gradFunction,
    map_y,
    predict,
    r,
    rand_Weights,
    roll,
    unroll,
)


def experiment(X, y, optimisers):
    y_map, classes = map_y(y)
    m = len(X)
    r.set_seed(1)
    train = r.sample(m, 0.8 * m)
    test = -train  # as in R, negative positions leave rows out

    sizes = {"n_input": X.shape[1], "n_hidden": 10, "n_class": len(classes)}
    theta_h = rand_Weights(sizes["n_input"], sizes["n_hidden"])
    theta_out = rand_Weights(sizes["n_hidden"], sizes["n_class"])
    start = unroll(theta_h, theta_out)
    data = {**sizes, "X": r.rows(X, train), "y": r.rows(y_map, train), "lambda_": 1}

    for name in optimisers:
        if name == "optim":
            fit = r.optim(start, costFunction, gradFunction, "BFGS", {"maxit": 100}, **data)
            print(f"optim cost: {fit.value:.7g}")
        else:
            fit = r.nlminb(start, costFunction, gradFunction, {"iter.max": 100}, **data)
            print(f"nlminb cost: {fit.objective:.7g}")
        predicted = predict(*roll(fit.par, **sizes), X)
        for label, rows in (("train", train), ("test", test)):
            print(f"  {label} accuracy: {np.mean(r.rows(predicted == y_map, rows)) * 100:.7g}")

    for rows in (train, test):
        actual, guessed = (
            class_y(r.rows(labels, rows), classes).y_class for labels in (y_map, predicted)
        )
        print(r.table(actual, guessed, dnn=("actual", "predicted")), end="\n\n")


cancer = r.data("BreastCancer", package="mlbench")
cancer = r.rows(cancer, r.complete_cases(cancer)).drop(columns="Id")
experiment(r.model_matrix("Class ~ .", cancer).iloc[:, 1:], cancer["Class"], ["optim", "nlminb"])

iris = r.data("iris")
experiment(iris.drop(columns="Species"), iris["Species"], ["optim"])
