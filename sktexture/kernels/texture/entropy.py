"""Entropy from whole-number counts, with n log n taken from a table."""

import numpy as np
from scipy.special import xlogy

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_N_LOG_N = xlogy(np.arange(2048), np.arange(2048)) / np.log(2)


@kernel
def n_log_n(count: int) -> float:
    """Return n log2(n), which is 0 at 0."""
    return _N_LOG_N[np.uint64(count)] if count < _N_LOG_N.size else count * np.log2(count)


@kernel
def entropy_from_sum(sum_n_log_n: float, total: int) -> float:
    """Return the entropy in bits, given the sums of n log2(n) and of n over all counts."""
    return max(n_log_n(total) - sum_n_log_n, 0.0) / total


@kernel
def entropy(counts: Array, total: int) -> float:
    """Return the entropy in bits of counts that sum to `total`."""
    summed = 0.0
    for count in counts:
        summed += n_log_n(count)
    return entropy_from_sum(summed, total)
