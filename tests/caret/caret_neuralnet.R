# The few steps allowed are too few for some of the fits.
tuned <- function() {
  suppressMessages(library(caret))
  set.seed(2)
  fit <- suppressWarnings(train(
    I(mpg / 40) ~ wt + hp + qsec, mtcars, "neuralnet", c("center", "scale"),
    trControl = trainControl("cv", 3), stepmax = 80,
    tuneGrid = expand.grid(layer1 = c(1, 3), layer2 = c(0, 2), layer3 = 0)
  ))
  list(
    after = runif(1), results = fit$results, weights = unlist(fit$finalModel$weights),
    predictions = unname(predict(fit)), text = capture.output(print(fit))
  )
}
