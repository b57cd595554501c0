import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

import bwca


def test_the_dendrogram_has_scipys_links_and_a_colour_for_each_cluster():
    X = np.random.default_rng(0).random((20, 2))
    Z = bwca.linkage(X, "average")
    ax = bwca.plot.dendrogram(Z, bwca.prune(Z, 3, X), ax=Figure().subplots())
    expected = hierarchy.dendrogram(Z, no_plot=True)
    links = np.array(ax.collections[0].get_segments())
    assert [label.get_text() for label in ax.get_xticklabels()] == expected["ivl"]
    assert sorted(links[:, :, 1].tolist()) == sorted(expected["dcoord"])
    assert len(np.unique(ax.collections[1].get_facecolors(), axis=0)) == 3


@pytest.mark.parametrize("family", ["minmax_mix", "minmax_power"])
def test_the_loss_curve_shows_each_piece(family):
    D, y = bwca.datasets.make_narrow_alpha(0.2, 0.6, family, n_points=10, random_state=0)
    tuning = bwca.tune_linkage([D, D], [y, y], family, metric="precomputed")
    steps = bwca.plot.loss_curve(tuning, ax=Figure().subplots()).patches[0].get_data()
    np.testing.assert_array_equal(steps.values, tuning.losses)
    assert (np.diff(steps.edges) > 0).all()
