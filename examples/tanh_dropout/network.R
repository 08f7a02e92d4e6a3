# A network with tanh hidden layers, dropout and a softmax output.
# Each layer is a (1 + inputs) x units matrix, with the biases in the first row.

new.layers <- function(sizes) {
  lapply(seq_len(length(sizes) - 1), function(k) {
    matrix(rnorm((sizes[k] + 1) * sizes[k + 1], sd = 1 / sqrt(sizes[k])), ncol = sizes[k + 1])
  })
}

cost.and.gradient <- function(layers, X, y, drop.rate = 0) {
  last <- length(layers)
  inputs <- list(cbind(1, X))
  slopes <- list()
  for (k in seq_len(last - 1)) {
    units <- tanh(inputs[[k]] %*% layers[[k]])
    kept <- matrix(runif(length(units)) >= drop.rate, nrow(units)) / (1 - drop.rate)
    slopes[[k]] <- (1 - units^2) * kept
    inputs[[k + 1]] <- cbind(1, units * kept)
  }
  odds <- exp(inputs[[last]] %*% layers[[last]])
  p <- odds / rowSums(odds)
  truth <- col(p) == y

  delta <- (p - truth) / nrow(X)
  gradient <- list()
  for (k in last:1) {
    gradient[[k]] <- crossprod(inputs[[k]], delta)
    if (k > 1) delta <- tcrossprod(delta, layers[[k]][-1, , drop = FALSE]) * slopes[[k - 1]]
  }
  list(cost = -mean(log(p[truth])), gradient = gradient)
}

train <- function(X, y, hidden, drop.rate, steps = 50, batch = 32, rate = 0.1) {
  layers <- new.layers(c(ncol(X), hidden, max(y)))
  costs <- numeric(steps)
  for (step in seq_len(steps)) {
    rows <- sample(nrow(X), batch)
    pass <- cost.and.gradient(layers, X[rows, ], y[rows], drop.rate)
    layers <- Map(function(layer, slope) layer - rate * slope, layers, pass$gradient)
    costs[step] <- pass$cost
  }
  list(layers = layers, costs = costs)
}
