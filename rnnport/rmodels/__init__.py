"""R's model packages: nnet, multinom, neuralnet, and their saved objects."""
