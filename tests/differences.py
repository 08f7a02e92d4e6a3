import numpy as np


def central_differences(cost, theta, h=1e-5):
    """The error is near h^2 + 1e-16 / h, or 1e-10, for costs and curvatures of order 1."""
    return np.array([(cost(theta + e) - cost(theta - e)) / (2 * h) for e in h * np.eye(len(theta))])
