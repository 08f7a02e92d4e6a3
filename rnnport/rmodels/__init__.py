"""R's model packages: nnet, multinom and neuralnet."""
