"""The checker's searches on parts of a graph, against Floyd and Warshall on the whole."""

import numpy as np
import pytest

from bwca._verify import graphs


def random_graph(rng, n):
    """Mostly short one-way links along a line, with ties, zeros, zones and unreachable pairs."""
    tails = rng.integers(n, size=4 * n)
    heads = np.clip(tails + rng.integers(-3, 4, len(tails)), 0, n - 1)
    lengths = rng.integers(0, 5, len(tails)) * rng.choice([1, 0.1, 1e-200, 1e200])
    zones = rng.choice(n, rng.integers(5), replace=False)
    D = np.full((n, n), np.inf)
    np.minimum.at(D, (tails, heads), lengths)
    np.fill_diagonal(D, 0)
    for via in np.setdiff1d(np.arange(n), zones):
        D = np.minimum(D, D[:, via, None] + D[via])
    return graphs.Graph(n, tails, heads, lengths, zones), D


@pytest.mark.parametrize("seed", range(40))
def test_blocks_have_each_pair_within_its_radius_once(seed, monkeypatch):
    monkeypatch.setattr(graphs, "_CELLS", 16)
    monkeypatch.setattr(graphs, "_FEW_SEARCHES", 2)
    rng, n = np.random.default_rng(seed), 70
    graph, D = random_graph(rng, n)
    points, sites = (rng.permutation(n)[: rng.integers(1, n + 1)] for _ in range(2))
    D = D[np.ix_(points, sites)]
    # Each radius is one of the point's own distances, so some pairs lie right on it.
    radii = np.sort(D)[np.arange(len(points)), rng.integers(1 + len(sites) // 6, size=len(points))]
    if seed % 4:
        radii[radii == np.inf] = 0
    found, counts = np.full(D.shape, np.inf), np.zeros(D.shape)
    with np.errstate(over="ignore"):
        for rows, columns, table in graph.blocks(points, graph.above(radii), sites):
            found[np.ix_(rows, columns)] = table
            counts[np.ix_(rows, columns)] += 1
    is_needed = D <= radii[:, None]
    assert counts.max() <= 1
    assert np.all(found[is_needed] <= D[is_needed])
    assert np.all(found >= D * (1 - 1e-12))


@pytest.mark.parametrize("seed", range(10))
def test_points_are_measured_from_their_own_sites_however_far(seed):
    rng, n = np.random.default_rng(seed), 40
    graph, D = random_graph(rng, n)
    points, sites = rng.integers(n, size=30), rng.permutation(n)[:12]
    clusters = rng.integers(len(sites), size=len(points))
    found = graph.assigned(points, sites, clusters)
    np.testing.assert_allclose(found, D[points, sites[clusters]], rtol=1e-12)
