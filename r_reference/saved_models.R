# Makes fixtures/r-models.RData: small fits as R saves them, new rows, and R's predictions for those.
# It also makes fixtures/iris-workflow.rds, which the examples open.
# Run from the project's root, with nnet, neuralnet, caret and tidymodels' packages installed.
library(nnet)
library(neuralnet)
set.seed(1)

flowers <- setNames(iris, c("a", "b", "x", "z", "y"))
flowers$f <- factor(sample(c("p q", "r"), 150, TRUE))
flowers$k <- sample(3L, 150, TRUE)
d <- flowers[c(101:112, 1:12, 51:62), ]  # the classes do not first appear in sorted order
d$low <- d$x < 3
d$high <- !d$low
new <- flowers[c(20, 70, 120, 21, 71, 121), ]

fit <- function(formula, ...) neuralnet(formula, d, threshold = 0.1, ...)
models <- list(
  nnet = nnet(y ~ poly(x, 2) + f + factor(k), d, size = 2, decay = 0.01, trace = FALSE),
  multinom = multinom(y ~ scale(x) + log(a) * f, d, decay = 0.01, trace = FALSE),
  matrices = nnet(d[c("x", "z")], d$a, size = 2, linout = TRUE, trace = FALSE),
  train = caret::train(
    y ~ x + f, d, method = "nnet", preProcess = c("center", "scale"), trace = FALSE,
    tuneGrid = data.frame(size = 2, decay = 0.1), trControl = caret::trainControl("none")
  ),
  classes = fit(y ~ x + z, hidden = 3, linear.output = FALSE),
  numbers = fit(b + a ~ z + x, hidden = c(3, 2), act.fct = "tanh"),
  logicals = fit(high + low ~ x, err.fct = "ce", linear.output = FALSE),
  written = fit((y == "virginica") + (y != "virginica") ~ z, hidden = 0),
  repeated = fit(a ~ x, rep = 2, exclude = 1, constant.weights = 0.5),
  own_function = fit(a ~ x, act.fct = function(x) log(1 + exp(x))),
  two_expressions = fit(a ~ x, act.fct = function(x) { y <- exp(x); y / (1 + y) }),
  unfinished = suppressWarnings(fit(a ~ x, stepmax = 2))
)
expected <- list(
  nnet = predict(models$nnet, new),
  multinom = predict(models$multinom, new, type = "probs"),
  matrices = predict(models$matrices, new[c("x", "z")]),
  train = predict(models$train, new, type = "prob"),
  second_repetition = predict(models$repeated, new, rep = 2)
)
for (name in c("classes", "numbers", "logicals", "written", "repeated", "own_function")) {
  expected[[name]] <- predict(models[[name]], new)
}
versions <- c(R.version.string, sapply(c("nnet", "neuralnet", "caret"), packageDescription, fields = "Version"))
kept <- list2env(c(models, list(new = new, expected = expected, versions = versions)))
save(list = sort(ls(kept)), envir = kept, file = "fixtures/r-models.RData", compress = "xz")

steps <- recipes::recipe(Species ~ ., iris) |>
  recipes::step_impute_mean(recipes::all_predictors()) |>
  recipes::step_normalize(recipes::all_predictors()) |>
  recipes::step_pca(recipes::all_predictors(), num_comp = 3)
network <- parsnip::mlp("classification", hidden_units = 3, penalty = 0.1)
saveRDS(parsnip::fit(workflows::workflow(steps, network), iris), "fixtures/iris-workflow.rds")
