# The recipe of fixtures/neuralnet.jsonl. `call` is R code that may use the data below.
fitted_by <- function(call, seed) {
  # Putting the stream back keeps it out of the record; `draw` shows where it ended.
  before <- .Random.seed
  on.exit(assign(".Random.seed", before, globalenv()))
  neuralnet <- neuralnet::neuralnet
  boston <- data.frame(scale(MASS::Boston))
  backwards <- transform(iris, Species = factor(Species, rev(levels(Species))))
  set.seed(seed)
  fit <- suppressWarnings(eval(parse(text = call)))
  if (is.null(fit$weights)) {
    return(list(draw = runif(1)))
  }
  last <- length(fit$weights)
  whole <- !anyNA(unlist(fit$weights))
  list(
    draw = runif(1),
    names = rownames(fit$result.matrix),
    result = unname(fit$result.matrix),
    start = unlist(fit$startweights),
    outputs = unname(head(fit$net.result[[last]], 3)),
    generalized = unname(head(fit$generalized.weights[[last]], 2)),
    neurons = if (whole) unlist(neuralnet::compute(fit, head(fit$data, 2), last)$neurons)
  )
}

printed_by <- function(script) {
  before <- .Random.seed
  on.exit(assign(".Random.seed", before, globalenv()))
  capture.output(invisible(eval(parse(text = script))))
}
