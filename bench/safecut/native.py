"""The exact 20 nearest neighbours of every row, by scikit-learn. The answer is their mean cosine.

Among unit rows the Euclidean order is the cosine's, and that metric takes scikit-learn's quickest exact search.
safelab's time also covers drawing the rows and the rest of the audit.
"""

from collections.abc import Callable

import numpy as np
from sklearn.neighbors import NearestNeighbors

ROWS, FEATURES, CLASSES, SPREAD, K = 16_000, 512, 10, 2, 20


def prepare() -> Callable[[], float]:
    generator = np.random.default_rng(1)
    centres = generator.standard_normal((CLASSES, FEATURES), np.float32)
    points = centres[np.arange(ROWS) % CLASSES] + SPREAD * generator.standard_normal(
        (ROWS, FEATURES), np.float32
    )
    units = points / np.linalg.norm(points, axis=1, keepdims=True)

    def search() -> float:
        distances, _ = NearestNeighbors(n_neighbors=K, algorithm="brute").fit(units).kneighbors()
        return float(np.mean(1 - distances**2 / 2))

    return search
