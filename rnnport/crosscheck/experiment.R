# The lab's experiment on the functions of the file that was read before this one.
# cases.py has the same steps in Python.
.experiment <- function(frame, target, hidden, lambda, optimizer, steps) {
  frame <- na.omit(frame)
  design <- model.matrix(~ ., frame[setdiff(names(frame), target)])[, -1, drop = FALSE]
  response <- map_y(as.factor(frame[[target]]))
  sizes <- c(ncol(design), hidden, length(response$classes))

  rows <- sample(nrow(design), 0.8 * nrow(design))
  first <- rand.Weights(sizes[1], sizes[2])
  start <- c(first, rand.Weights(sizes[2], sizes[3]))

  inputs <- design[rows, , drop = FALSE]
  finite <- TRUE
  on_rows <- function(f) function(w) {
    value <- f(w, sizes[1], sizes[2], sizes[3], inputs, response$y_map[rows], lambda)
    finite <<- finite && all(is.finite(value))
    value
  }
  fit <- if (optimizer == "optim") {
    optim(start, on_rows(costFunction), on_rows(gradFunction), method = "BFGS",
          control = list(maxit = steps))
  } else {
    nlminb(start, on_rows(costFunction), on_rows(gradFunction), control = list(iter.max = steps))
  }
  in_first <- seq_along(first)
  predicted <- predict(matrix(fit$par[in_first], sizes[2]), matrix(fit$par[-in_first], sizes[3]),
                       design)
  list(design = unname(design), columns = colnames(design), split = rows, start = start,
       weights = fit$par, cost = c(fit[[2]]), counts = unname(c(fit$counts, fit$evaluations)),
       classes = unname(predicted), finite = finite)
}
