"""The integer programme that decides what the C++ search leaves open."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from bwca._lp import cover


@pytest.mark.parametrize("seed", range(40))
def test_a_cover_is_found_exactly_when_there_is_one(seed):
    rng = np.random.default_rng(seed)
    covers = rng.random((9, 7)) < 0.35
    columns = sparse.csc_array(covers)
    rest = SimpleNamespace(
        k=rng.integers(1, 4),
        sites=np.arange(7),
        starts=columns.indptr,
        rows=columns.indices,
        weights=rng.choice([1, 1 + 1e-8, 2], 9),
        spare=rng.choice([0, 2, 3]),
    )

    def is_enough(plan):
        return rest.weights[~covers[:, plan].any(axis=1)].sum() <= rest.spare

    chosen = cover.solve_cover(rest, np.inf)
    assert (chosen is not None) == any(map(is_enough, combinations(range(7), rest.k)))
    assert chosen is None or (len(chosen) <= rest.k and is_enough(chosen))
