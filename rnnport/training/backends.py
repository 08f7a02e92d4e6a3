"""The two ways to run `rnnport.net`, and the choice between them."""

import math
from enum import Enum, auto

import numpy as np

from rnnport.engine.interface import MiniBatchSteps, SummedLoss
from rnnport.engine.work import row_work, update_work
from rnnport.net.layout import Network
from rnnport.net.updates import Optimizer
from rnnport.training.blocks import NumpyLoss, NumpySteps
from rnnport.training.partitions import Data, PartitionedLoss, Partitions
from rnnport.training.rows import Rows
lazy from rnnport.engine.loss import CompiledLoss
lazy from rnnport.engine.steps import CompiledSteps

# Numba takes about this long to start, once its code is cached.
START_SECONDS = 0.5
# NumPy's time for the calls of one step, and for each byte of work.
STEP_SECONDS = 35e-6
BYTE_SECONDS = 1.3e-11


class Backend(Enum):
    NUMPY = auto()
    COMPILED = auto()


def choose_backend(
    network: Network, data: Data, n_epochs: int, batch_size: int | None = None
) -> Backend:
    """Compile if NumPy would take longer than Numba takes to start. Call it once for each fit.

    `n_epochs` is how often the whole fit will go through `data`. The choice rests on sizes alone,
    so the same call always gives the same numbers.
    """
    if isinstance(data, Partitions):
        return Backend.NUMPY
    steps = math.ceil(len(data) / batch_size) if batch_size else 1
    work = len(data) * row_work(network, data) + steps * update_work(network)
    epoch_seconds = steps * STEP_SECONDS + work * np.dtype(data.dtype).itemsize * BYTE_SECONDS
    if steps > 1:
        epoch_seconds *= 2  # for gathering each batch's rows
    return Backend.COMPILED if n_epochs * epoch_seconds > START_SECONDS else Backend.NUMPY


def summed_loss(
    network: Network, data: Data, backend: Backend, *, score: bool = True, keep: bool = True
) -> SummedLoss:
    """`score` counts the right answers too. `keep` holds the converted rows for the next call."""
    if isinstance(data, Partitions):
        return PartitionedLoss(network, data)
    if backend is Backend.COMPILED:
        return CompiledLoss(network, data, score=score, keep=keep)
    return NumpyLoss(network, data, score=score, keep=keep)


def mini_batch_steps(
    network: Network, rows: Rows, backend: Backend, batch_size: int, optimizer: Optimizer
) -> MiniBatchSteps:
    if backend is Backend.COMPILED:
        return CompiledSteps(network, rows, batch_size, optimizer)
    return NumpySteps(network, rows, batch_size, optimizer)
