# What rnnport runs in R around a source file's lab functions. Evaluates to a list of functions.

seed <- function(value) {
  set.seed(value, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
}

list(
  seed = seed,

  read_source = function(path) {
    lab <- new.env(parent = globalenv())
    pdf(NULL)  # a whole lab script may plot, and should leave no file behind
    on.exit(dev.off())
    capture.output(source(path, local = lab, chdir = TRUE))
    lab
  },

  read_data = function(path) get(load(path)[1]),

  # Returns the result or the error's message, and keeps the function's printing off the report.
  attempt = function(f, args) {
    tryCatch({
      suppressWarnings(capture.output(value <- do.call(f, args)))
      list(value, NULL)
    }, error = function(e) list(NULL, conditionMessage(e)))
  },

  experiment = function(lab, frame, target, drop, seed_value, hidden, lambda, optimizer) {
    frame <- na.omit(frame[setdiff(names(frame), drop)])
    design <- model.matrix(~ ., frame[setdiff(names(frame), target)])[, -1, drop = FALSE]
    response <- lab$map_y(as.factor(frame[[target]]))
    sizes <- c(ncol(design), hidden, length(response$classes))

    seed(seed_value)
    rows <- sample(nrow(design), 0.8 * nrow(design))
    first <- lab$rand.Weights(sizes[1], sizes[2])
    start <- c(first, lab$rand.Weights(sizes[2], sizes[3]))

    inputs <- design[rows, , drop = FALSE]
    on_rows <- function(f) {
      function(w) f(w, sizes[1], sizes[2], sizes[3], inputs, response$y_map[rows], lambda)
    }
    fit <- if (optimizer == "optim") {
      optim(start, on_rows(lab$costFunction), on_rows(lab$gradFunction), method = "BFGS")
    } else {
      nlminb(start, on_rows(lab$costFunction), on_rows(lab$gradFunction),
             control = list(iter.max = 100))
    }
    in_first <- seq_along(first)
    predicted <- lab$predict(matrix(fit$par[in_first], sizes[2]),
                             matrix(fit$par[-in_first], sizes[3]), design)
    list(design = design, columns = colnames(design), split = rows, start = start,
         weights = fit$par, cost = fit[[2]], counts = c(fit$counts, fit$evaluations),
         classes = predicted)
  }
)
