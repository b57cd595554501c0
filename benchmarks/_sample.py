"""Inputs for `features`, of a shape that no other suite uses, as arrays and as files."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.neighbors import kneighbors_graph

N_LOTS = 100
_N_GROUPS = 40
_SOUTH_WEST, _EXTENT = np.array([48.0, 11.0]), 0.1  # of the map, in degrees


class Sample:
    """n points in groups of Zipf sizes and lognormal widths, with heavy tails and Pareto weights.

    The first `N_LOTS` points are the candidate sites. Every point has a rent and a capacity.
    """

    def __init__(self, n, folder):
        rng = np.random.default_rng(0)
        self.n, self.folder = n, folder
        shares = 1 / np.arange(1, _N_GROUPS + 1)
        self.groups = rng.choice(_N_GROUPS, n, p=shares / shares.sum())
        self.people = np.ceil(10 * rng.pareto(1.5, n))
        total = self.people.sum()
        self.rent = np.ceil(total * rng.uniform(0.1, 0.3, n))
        self.space = np.maximum(np.ceil(total * rng.uniform(0.05, 0.1, n)), self.people.max())
        self.budget = 3 * total

    def _points(self, dims):
        rng = np.random.default_rng(1)
        centers = rng.normal(0, 40 / dims**0.5, (_N_GROUPS, dims))
        widths = rng.lognormal(0.5, 0.5, (_N_GROUPS, 1))
        return centers[self.groups] + widths[self.groups] * rng.standard_t(4, (self.n, dims))

    @cached_property
    def town(self):
        return self._points(2)

    @cached_property
    def vectors(self):
        return self._points(64).astype(np.float32)

    @cached_property
    def halves(self):
        return self.vectors.astype(np.float16)

    @cached_property
    def codes(self):
        return np.clip(4 * self.vectors, -127, 127).astype(np.int8)

    @cached_property
    def bits(self):
        return self.vectors > 2

    @cached_property
    def condensed(self):
        return pdist(self.vectors)

    @cached_property
    def texts(self):
        """Twenty Zipf words of 20,000, half of them from the group's own part of the vocabulary."""
        rng = np.random.default_rng(2)
        rows = np.arange(self.n, dtype=np.int32).repeat(20)
        words = rng.zipf(1.3, len(rows)) + 500 * self.groups[rows] * rng.integers(2, size=len(rows))
        entries = np.ones(len(rows), np.float32), (rows, (words % 20_000).astype(np.int32))
        return sparse.csr_array(entries, (self.n, 20_000))

    @cached_property
    def links(self):
        """To ten neighbours, and along a path that keeps the graph connected."""
        return kneighbors_graph(self.town, 10) + sparse.eye(self.n, k=1)

    @cached_property
    def degrees(self):
        return _SOUTH_WEST + _EXTENT * (1 + np.tanh(self.town / 40)) / 2

    def file(self, name):
        """Writes it on first use. An array is named by the stem, and a table has all the terms."""
        path = self.folder / name
        if path.exists():
            return path
        if path.suffix == ".npy":
            np.save(path, getattr(self, path.stem))
        elif path.suffix == ".npz":
            sparse.save_npz(path, getattr(self, path.stem), compressed=False)
        elif path.suffix == ".osm":
            path.write_text(self._streets())
        else:
            self._write_table(path)
        return path

    def _write_table(self, path):
        rows = np.arange(self.n)
        table = pd.DataFrame(np.c_[self.town, self.degrees], columns=["x", "y", "lat", "lon"])
        table = table.assign(people=self.people, rent=self.rent, space=self.space)
        table = table.assign(lot=1 * (rows < N_LOTS), today=1 * (rows < 20), group=self.groups)
        if path.suffix == ".csv":
            table.to_csv(path, index=False)
        elif path.suffix == ".xlsx":
            table[["lat", "lon", "people"]].to_excel(path, index=False)
        else:
            import geopandas

            places = geopandas.points_from_xy(table.lon, table.lat, crs="EPSG:4326")
            geopandas.GeoDataFrame(table[["people"]], geometry=places).to_file(path)

    def _streets(self):
        """About n crossings of a crooked grid, in which every eighth street is a main road."""
        side = round(self.n**0.5)
        cells = np.indices((side, side)).reshape(2, -1).T
        crossings = cells + np.random.default_rng(3).uniform(0.2, 0.8, cells.shape)
        lines = [
            f'<node id="{i}" lat="{lat:.7f}" lon="{lon:.7f}"/>'
            for i, (lat, lon) in enumerate(_SOUTH_WEST + _EXTENT * crossings / side, 1)
        ]
        ids = np.arange(1, side**2 + 1).reshape(side, side)
        for i, street in enumerate([*ids, *ids.T], 1):
            nodes = "".join(f'<nd ref="{node}"/>' for node in street)
            kind = "residential" if i % 8 else "primary"
            lines.append(f'<way id="{i}">{nodes}<tag k="highway" v="{kind}"/></way>')
        return "\n".join(['<osm version="0.6">', *lines, "</osm>"])
