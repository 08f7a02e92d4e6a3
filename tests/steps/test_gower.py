import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnport.steps.gower import smallest


def by_a_list(distances, k):
    """The plain way: keep the best k so far."""
    best = []
    for position, distance in enumerate(distances):
        only_ties_the_last = (
            len(best) == k and distance == best[-1][0] and (k == 1 or distance > best[-2][0])
        )
        if not (np.isnan(distance) or only_ties_the_last):
            best = sorted([(distance, position), *best], key=lambda entry: entry[0])[:k]
    return sorted(position for _, position in best)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([0.0, 1.0, 2.0, np.nan]), max_size=12), st.integers(1, 5))
def test_ties_fall_as_in_a_pass_through_the_donors(distances, k):
    assert sorted(smallest(np.array(distances), k)) == by_a_list(distances, k)
