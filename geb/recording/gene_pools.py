"""Telling planted populations apart by their genotypes, which say far more than their rules do.

Organisms are linked by the stretches of genotype that they share, and a gene pool is a nearly separate part of that
graph. Each such part gives the graph's normalised matrix an eigenvalue near 1.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from geb.engine import Engine

NO_POOL = -1
_SAMPLE, _WORDS, _STRETCH = 400, 32, 28
_SEPARATE = 0.95
_FEWEST_MEMBERS, _MOST_POOLS = 6, 12


def _stretches(words: np.ndarray, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each genotype's first, and about one in six of the rest near its start: whose each is, and its bits."""
    words = np.pad(words[:, :_WORDS], ((0, 0), (0, 1))).view(np.uint64)[:, :, None]
    shifts = np.arange(64, dtype=np.uint64)
    values = (words[:, :-1] >> shifts | words[:, 1:] << np.uint64(1) << (63 - shifts)) & np.uint64(2**_STRETCH - 1)
    values = values.reshape(len(bits), -1).astype(np.int64)
    chosen = (np.arange(values.shape[1]) <= bits[:, None] - _STRETCH) & (values * 0x9E3779B1 % 2**32 < 2**32 // 6)
    chosen[:, 0] = True
    return np.nonzero(chosen)[0], values[chosen]


def _links(words: np.ndarray, bits: np.ndarray) -> np.ndarray:
    owners, stretches = _stretches(words, bits)
    _, which, carriers = np.unique(stretches, return_inverse=True, return_counts=True)
    shared = carriers > 1
    has = np.zeros((len(bits), shared.sum()), np.float32)
    has[owners[shared[which]], (np.cumsum(shared) - 1)[which[shared[which]]]] = 1
    links = ((has / np.maximum(has.sum(axis=0) - 1, 1)) @ has.T).astype(float)
    np.fill_diagonal(links, 0)
    return links


def _parts(links: np.ndarray) -> np.ndarray:
    # A faint link between every pair keeps a lone organism from being a part of its own.
    degrees = links.sum(axis=1)
    faint = 0.02 * np.maximum(degrees, 1e-3 * degrees.mean() + 1e-9)
    links = links + np.outer(faint, faint) / faint.sum()
    values, vectors = np.linalg.eigh(links / np.sqrt(np.outer(degrees + faint, degrees + faint)))
    points = vectors[:, values > _SEPARATE][:, -_MOST_POOLS:]
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    centres = points[[degrees.argmax()]]
    while len(centres) < points.shape[1]:
        centres = np.vstack([centres, points[np.where(degrees > 0, (points @ centres.T).max(axis=1), 2).argmin()]])
    for _ in range(5):
        parts = (points @ centres.T).argmax(axis=1)
        centres = np.eye(len(centres))[parts].T @ points
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
    return np.where((np.bincount(parts)[parts] >= _FEWEST_MEMBERS) & (degrees > 0), parts, NO_POOL)


def gene_pools(engine: Engine, rule_sets: np.ndarray) -> np.ndarray:
    """The pool of each rule set that a sample of the living has. `rule_sets` is each organism's."""
    pools = np.full(rule_sets.max(initial=-1) + 1, NO_POOL)
    if len(pools) > 1:
        chosen = np.unique(np.linspace(0, len(rule_sets) - 1, _SAMPLE).round().astype(int))
        sample = engine.organisms(engine.living()[chosen])
        with threadpool_limits(1):  # Threads would change the rounding, and on a busy machine take far longer.
            pools[rule_sets[chosen]] = _parts(_links(sample.genotype_words, sample.genotype_bits))
    return pools
