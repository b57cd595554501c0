import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import bwca
from bwca.distributed import fit_stable
from bwca.distributed._stable import densest_balls
from oracles import pairwise


def planted(seed, n=1200, n_bad=12):
    """Tight, distant clusters of unequal size, and a few points anywhere."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, n, p=[0.5, 0.3, 0.1, 0.1])
    X = 100 * np.eye(4)[labels] + rng.uniform(-1, 1, (n, 4))
    X[:n_bad] = rng.uniform(0, 100, (n_bad, 4))
    return X, labels, np.arange(n) >= n_bad


@pytest.mark.parametrize("large_clusters", [False, True])
@pytest.mark.parametrize("known", [{}, {"alpha": 1, "epsilon": 0.04}])
@pytest.mark.parametrize("by_cluster", [False, True])
def test_only_bad_points_are_misplaced(large_clusters, known, by_cluster):
    for seed in range(3):
        X, labels, is_good = planted(seed)
        order = np.argsort(labels) if by_cluster else np.arange(len(X))
        parts = [*np.array_split(X[order], 5), X[:0]]
        model = fit_stable(
            bwca.KMedian(4, random_state=0), parts, large_clusters=large_clusters, **known
        )
        assert (
            adjusted_rand_score(labels[order][is_good[order]], model.labels_[is_good[order]]) == 1
        )
        distances = np.linalg.norm(
            X[order] - X[order][model.center_indices_[model.labels_]], axis=1
        )
        assert model.cost_ == pytest.approx(distances.sum())


def test_the_bytes_grow_with_the_sites_and_then_with_their_square():
    X = planted(0, n=6400)[0]

    def growth(**options):
        few, many = (
            fit_stable(bwca.KMedian(4), np.array_split(X, m), alpha=1, epsilon=0.04, **options)
            for m in (32, 128)
        )
        return many.communication_.bytes_per_round[-1] / few.communication_.bytes_per_round[-1]

    assert growth() < 4.5 < 10 < growth(large_clusters=True)


def test_the_greedy_equals_its_plain_twin():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, weights = rng.integers(0, 6, (25, 2)), rng.integers(1, 4, 25) * 1.0
        table, left = pairwise(X, X, "manhattan"), weights.copy()
        centers, sizes = densest_balls(table, weights, 2, 5)
        for center, size in zip(centers, sizes, strict=True):
            held = (table <= 2) @ left
            assert left[center] > 0
            assert size == held[center] == held[left > 0].max()
            left[table[center] <= 2] = 0
        assert len(centers) == 5 or not left.any()


def test_other_objectives_are_refused():
    with pytest.raises(ValueError, match="power 1"):
        fit_stable(bwca.KMeans(2), [np.eye(3)])
    with pytest.raises(ValueError, match="both alpha and epsilon"):
        fit_stable(bwca.KMedian(2), [np.eye(3)], alpha=1)
