"""Estimates of work, counted in the multiplications of a forward pass."""

from rnnport.engine.interface import RowSource
from rnnport.net.layout import Network

# Compiled code cannot be interrupted, so one call does no more than this, and Ctrl-C is soon felt.
CALL_WORK = 2 * 10**9
# Updating a weight takes as long as this many rows' arithmetic with it.
UPDATE_ROWS = 30
# A unit's activation and slope take as long as this many of its weights.
UNIT_WORK = 25


def row_work(network: Network, rows: RowSource) -> int:
    """To send one row forward and back."""
    n_inputs, first_units = network.sizes[:2]
    unused = (n_inputs - rows.row_values) * first_units  # by a sparse row
    return network.n_weights - unused + UNIT_WORK * sum(network.sizes[1:])


def update_work(network: Network) -> int:
    """To move every weight once."""
    return UPDATE_ROWS * network.n_weights


def step_work(network: Network, rows: RowSource, batch_size: int) -> int:
    return batch_size * row_work(network, rows) + update_work(network)
