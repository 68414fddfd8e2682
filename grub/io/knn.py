"""A similarity graph from a table of features."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from grub.errors import InputError, TooLargeError, unknown_choice
from grub.graph import Graph
from grub.io.files import quoted
from grub.io.values import feature_columns, read_features
from grub.settings import whole_number

METRICS = ("auto", "tanimoto", "cosine", "standardized", "euclidean")
MAX_COMPARED_ARMS = 200_000  # where every pair is compared
MAX_NEIGHBOURS = 50_000_000  # arms times k
MAX_TREE_FEATURES = 8
_BLOCK = 2_000_000  # pairs compared at once


def knn_graph(features: Any, k: int = 10, metric: str = "auto") -> Graph:
    """Join each arm to the `k` arms most like it. The order of the rows changes no edge.

    Args:
        features: A file that `read_features` reads, a DataFrame, or an array with a row an arm.
        k: The neighbours that each arm chooses. It may be chosen by any number of others.
        metric: `tanimoto` gives the weight x·y / (x·x + y·y − x·y), and `cosine` the cosine.
            `euclidean` gives 1 / (1 + (d/s)²), where s is the median distance d between
            neighbours that differ. `standardized` first scales each column to variance 1.
            `auto` is `tanimoto` if every feature is 0 or 1, and `standardized` otherwise.

    >>> graph = knn_graph([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1]], k=1)
    >>> graph.adjacency.toarray().round(2).tolist()  # 2 of 3 bits, and 1 of 4
    [[0.0, 0.67, 0.0], [0.67, 0.0, 0.25], [0.0, 0.25, 0.0]]
    """
    k = whole_number("k", k, 1)
    if metric not in METRICS:
        raise unknown_choice("metric", metric, METRICS)
    labels, values = _labels_and_values(features)
    k = min(k, len(labels) - 1)
    if k == 0:
        return Graph(labels)
    if k * len(labels) > MAX_NEIGHBOURS:
        raise TooLargeError(f"arms times k is at most {MAX_NEIGHBOURS:,}; choose a smaller k")
    order = np.array(label_order(labels))
    points = values[order]
    binary = bool(((points == 0) | (points == 1)).all())
    if metric == "auto":
        metric = "tanimoto" if binary else "standardized"
    if metric == "tanimoto" and points.min() < 0:
        raise InputError("tanimoto needs features of at least 0; use cosine or standardized")
    points = _rescaled(points, metric)
    if metric in ("tanimoto", "cosine"):
        exact = binary and metric == "tanimoto"  # counts of bits are exact in single precision
        neighbours, weights = _most_similar(
            points.astype(np.float32) if exact else points, k, metric
        )
    else:
        neighbours, distances = _nearest(points, k)
        scale = np.median(distances[distances > 0]) if distances.any() else 1.0
        weights = 1 / (1 + (distances / scale) ** 2)
    return Graph(labels, order.repeat(k), order[neighbours.ravel()], weights.ravel().clip(0, 1))


def label_order(labels: Sequence[Hashable]) -> list[int]:
    """Return the positions of the labels in an order that depends on their text alone.

    >>> label_order(["c10", "c2", "c1"])
    [2, 1, 0]
    """
    texts = [str(label) for label in labels]
    return sorted(range(len(texts)), key=lambda at: (len(texts[at]), texts[at]))


def _labels_and_values(features: Any) -> tuple[Sequence[Hashable], np.ndarray]:
    labels = None
    if isinstance(features, str | os.PathLike):
        features = read_features(features)
    if hasattr(features, "iloc") and features.ndim == 2:
        arm, columns = feature_columns([str(name) for name in features.columns])
        unlabelled = features.index.name is None and features.index.dtype.kind == "i"
        labels = (
            features.iloc[:, arm] if unlabelled and arm is not None else features.index
        ).tolist()
        features = features.iloc[:, columns]
    try:
        values = np.asarray(features, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the features must be a dense table of numbers: {error}") from None
    if values.ndim != 2 or values.size == 0:
        raise InputError(f"the features need a row for each arm, not the shape {values.shape}")
    nodes = range(len(values)) if labels is None else labels
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise InputError(f"the arm {quoted(nodes[row])} has the feature {values[row, column]}")
    return nodes, values


def _rescaled(points: np.ndarray, metric: str) -> np.ndarray:
    """Return the points as the metric compares them, at a size whose square cannot overflow."""

    def divided(values: np.ndarray, by: np.ndarray) -> np.ndarray:
        return values / np.where(by > 0, by, 1)

    if metric == "tanimoto":
        return divided(points, points.max())
    if metric == "cosine":
        points = divided(points, np.abs(points).max(axis=1, keepdims=True))
        return divided(points, np.linalg.norm(points, axis=1, keepdims=True))
    points = points - np.median(points, axis=0)
    if metric == "euclidean":
        return divided(points, np.abs(points).max())
    points = divided(points, np.abs(points).max(axis=0))
    return divided(points, points.std(axis=0))


def _nearest(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's `k` nearest others, and their distances."""
    if points.shape[1] > MAX_TREE_FEATURES:
        neighbours, _ = _most_similar(points, k, "euclidean")
        distances = [np.linalg.norm(points - points[other], axis=1) for other in neighbours.T]
        return neighbours, np.column_stack(distances)

    from scipy.spatial import KDTree

    found, neighbours = KDTree(points).query(points, k + 1)
    others = neighbours != np.arange(len(points))[:, None]
    others[others.all(axis=1), -1] = False  # among its copies, a point may not find itself
    return neighbours[others].reshape(-1, k), found[others].reshape(-1, k)


def _most_similar(points: np.ndarray, k: int, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's `k` most similar others, and the similarities. Earlier ones win ties."""
    n = len(points)
    if n > MAX_COMPARED_ARMS:
        raise TooLargeError(
            f"comparing every pair of {n:,} arms is past the limit of {MAX_COMPARED_ARMS:,} arms; "
            "find neighbours with an approximate index and give them as an edge list"
        )
    squares = np.einsum("ij,ij->i", points, points).astype(float)
    neighbours, similarities = np.empty((n, k), dtype=np.int64), np.empty((n, k))
    step = max(1, _BLOCK // n)
    for start in tqdm(range(0, n, step), desc="Finding neighbours", delay=3, leave=False):
        rows = np.arange(start, min(n, start + step))
        scores = (points[rows] @ points.T).astype(float, copy=False)
        if metric == "tanimoto":
            scores /= np.maximum(squares[rows, None] + squares - scores, np.finfo(float).tiny)
        elif metric == "euclidean":
            scores -= squares / 2  # −d²/2, but for a constant in each row
        scores[rows - start, rows] = -np.inf
        for row, score in zip(rows, scores, strict=True):
            near = np.flatnonzero(score >= np.partition(score, n - k)[n - k])
            neighbours[row] = near[np.argsort(-score[near], kind="stable")[:k]]
            similarities[row] = score[neighbours[row]]
    return neighbours, similarities
