"""The moments at which requests arrive, and what their latencies prove."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

CLIENTS = 32
MEAN_BURST = 8
# The share of requests that a 99th percentile lets miss, and the chance of being wrong about it.
ALLOWED = DOUBT = 0.01


def arrivals(rate: float, count: int, bursty: bool, seed: list[int]) -> NDArray[Any]:
    """Each client sends at Poisson moments: one request, or a burst of a geometric size. The mean rate is exact."""
    random, each = np.random.default_rng(seed), 2 * count // CLIENTS + 16 * MEAN_BURST
    moments = np.cumsum(random.exponential(size=(CLIENTS, each)), axis=1)
    moments = np.sort(moments[moments <= moments[:, -1].min()])
    if bursty:
        moments = np.repeat(moments[:count], random.geometric(1 / MEAN_BURST, count))
    return np.asarray(moments[:count] * (count / rate / moments[count - 1]))


def proves_p99(misses: int, requests: int) -> bool:
    """Whether so few would seldom miss if one in a hundred did. With no miss, that takes 459 requests."""
    if misses > ALLOWED * requests:
        return False

    def chance(count: int) -> float:
        ways = math.lgamma(requests + 1) - math.lgamma(count + 1) - math.lgamma(requests - count + 1)
        return math.exp(ways + count * math.log(ALLOWED) + (requests - count) * math.log1p(-ALLOWED))

    return sum(map(chance, range(misses + 1))) <= DOUBT
