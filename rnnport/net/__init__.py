"""A fully connected network of any depth. It knows nothing of R or pandas, and checks no input."""
