"""The former names of what is in `backends` and `cost`, until the estimators use those."""

from rnnport.engine.interface import SummedLoss as Summer
from rnnport.net.layout import Network
from rnnport.training.backends import choose_backend, summed_loss
from rnnport.training.cost import Cost as Objective
from rnnport.training.partitions import Data

__all__ = ["Objective", "Summer", "summer"]


def summer(network: Network, data: Data, passes: int, score: bool = True) -> Summer:
    return summed_loss(network, data, choose_backend(network, data, passes), score=score)
