# With few steps, some fits do not converge, and the final one has no weights.
tuned <- function(stepmax) {
  suppressMessages(library(caret))
  set.seed(2)
  fit <- suppressWarnings(train(
    I(mpg / 40) ~ wt + hp + qsec, mtcars, "neuralnet", c("center", "scale"),
    trControl = trainControl("cv", 3), stepmax = stepmax,
    tuneGrid = expand.grid(layer1 = c(1, 3), layer2 = c(0, 2), layer3 = 0)
  ))
  weights <- unlist(fit$finalModel$weights)
  list(
    after = runif(1), results = fit$results, weights = weights,
    predictions = if (length(weights)) unname(predict(fit)), text = capture.output(print(fit))
  )
}
