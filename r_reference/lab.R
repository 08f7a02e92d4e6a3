# rnnport's own R version of the lab's eight functions, with the lab's names and signatures.
# Weights are one vector: the hidden layer's matrix, then the output layer's, each by column,
# with the biases in the first column.

sigmoid <- function(x) plogis(as.matrix(x))

sigmoid.grad <- function(x) dlogis(as.matrix(x))

.layers <- function(weights, inputs, units, classes) {
  first <- seq_len(units * (inputs + 1))
  list(hidden = matrix(weights[first], nrow = units), out = matrix(weights[-first], nrow = classes))
}

.forward <- function(layers, X) {
  input <- cbind(1, as.matrix(X))
  middle <- cbind(1, plogis(tcrossprod(input, layers$hidden)))
  list(input = input, middle = middle, logits = tcrossprod(middle, layers$out))
}

.targets <- function(y, classes) outer(as.vector(y), seq_len(classes), "==")

.without_bias <- function(layer) cbind(0, layer[, -1, drop = FALSE])

costFunction <- function(vec_thetas, n.input, n.hidden, n.class, X, y, lambda) {
  layers <- .layers(vec_thetas, n.input, n.hidden, n.class)
  logits <- .forward(layers, X)$logits
  likelihood <- sum(plogis(ifelse(.targets(y, n.class), logits, -logits), log.p = TRUE))
  squares <- sum(.without_bias(layers$hidden)^2, .without_bias(layers$out)^2)
  (lambda * squares / 2 - likelihood) / nrow(logits)
}

gradFunction <- function(vec_thetas, n.input, n.hidden, n.class, X, y, lambda) {
  layers <- .layers(vec_thetas, n.input, n.hidden, n.class)
  pass <- .forward(layers, X)
  miss <- plogis(pass$logits) - .targets(y, n.class)
  blame <- (miss %*% layers$out * pass$middle * (1 - pass$middle))[, -1, drop = FALSE]
  c(crossprod(blame, pass$input) + lambda * .without_bias(layers$hidden),
    crossprod(miss, pass$middle) + lambda * .without_bias(layers$out)) / nrow(miss)
}

rand.Weights <- function(n.prev, n.next) {
  bound <- sqrt(6) / sqrt(n.prev + n.next)
  array(2 * runif((n.prev + 1) * n.next) * bound - bound, c(n.next, n.prev + 1))
}

predict <- function(theta.h, theta.out, X) {
  max.col(.forward(list(hidden = theta.h, out = theta.out), X)$logits, ties.method = "first")
}

map_y <- function(y) {
  y <- as.factor(y)
  list(y_map = as.numeric(y), classes = levels(y))
}

class_y <- function(y_map, classes) list(y_class = classes[y_map], classes = classes)
