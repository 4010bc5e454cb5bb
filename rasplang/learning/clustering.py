"""From the rows of a weighted table to the states of a PDFA. Rows match within a tolerance, which is not transitive."""

from __future__ import annotations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from rasplang.automata.encoding import Array
from rasplang.automata.walks import Walk, explore


def distances(left: Array, right: Array) -> Array:
    """The largest difference between each row of `left` and each of `right`."""
    return cdist(left, right, "chebyshev")


def to_states(rows: Array, children: Array, links: Array, weights: Array, tolerance: float) -> tuple[Array, Array]:
    """The table [state, symbol] that state 0 reaches, and each state's mean row.

    Prefix p has the row `rows[p]` and the log probability `weights[p]`. After a symbol it has the row
    `children[p, symbol]`, and is the prefix `links[p, symbol]`, or -1 if that is not in the table.
    """
    apart = distances(rows, rows)
    clusters = _deterministic(connected_components(apart <= tolerance)[1], links, apart)
    clusters = _deterministic(_cliques(clusters, rows, tolerance), links, apart)
    order = np.lexsort((-weights, clusters))
    firsts = np.searchsorted(clusters[order], np.arange(clusters.max() + 1))
    table = np.full((len(firsts), links.shape[1]), -1)
    for symbol in range(links.shape[1]):
        away = distances(children[order[firsts], symbol], rows[order])
        furthest, nearest = np.maximum.reduceat(away, firsts, 1), np.minimum.reduceat(away, firsts, 1)
        table[:, symbol] = (nearest + (furthest > tolerance)).argmin(1)  # a cluster that matches entirely comes first
        shown = links[:, symbol] >= 0
        table[clusters[shown], symbol] = clusters[links[shown, symbol]]
    shares = np.exp(weights - weights[order[firsts]][clusters])[order, None]
    means = np.add.reduceat(rows[order] * shares, firsts) / np.add.reduceat(shares, firsts)
    reached, table = explore(Walk(int(clusters[0]), table.tolist().__getitem__, bool))
    return table, means[reached]


def _deterministic(clusters: Array, links: Array, apart: Array) -> Array:
    """Split until a cluster's members agree on where a symbol leads. One that does not say goes with its nearest."""
    while True:
        before = clusters.max()
        for column in links.T:
            shown = (column >= 0).nonzero()[0]
            pairs = np.unique(clusters[shown] * len(clusters) + clusters[column[shown]])
            for cluster in (np.bincount(pairs // len(clusters)) > 1).nonzero()[0].tolist():
                members = (clusters == cluster).nonzero()[0]
                telling = members[column[members] >= 0]
                guides = np.where(column[members] >= 0, members, telling[apart[members][:, telling].argmin(1)])
                groups = np.unique(clusters[column[guides]], return_inverse=True)[1]
                clusters[members] = np.where(groups, clusters.max() + groups, cluster)
        if clusters.max() == before:
            return clusters


def _cliques(clusters: Array, rows: Array, tolerance: float) -> Array:
    """Cut each cluster into bands along its widest column, until all of its rows match each other."""
    waiting = [(clusters == cluster).nonzero()[0] for cluster in range(clusters.max() + 1)]
    found, count = np.empty_like(clusters), 0
    while waiting:
        spreads = np.ptp(rows[members := waiting.pop()], 0)
        if spreads.max() <= tolerance:
            found[members], count = count, count + 1
        else:
            values = rows[members, spreads.argmax()]
            bands = np.floor((values - values.min()) / tolerance)
            waiting += [members[bands == band] for band in np.unique(bands)]
    return found
