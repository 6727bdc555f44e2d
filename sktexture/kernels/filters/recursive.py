"""Deriche's recursive approximation of the Gaussian and its second derivative, as ITK has it.

Deriche, Recursively implementing the Gaussian and its derivatives, INRIA report 1893 (1993), with
the coefficients of Farnebäck and Westin, Journal of Mathematical Imaging and Vision 26 (2006) 293.
"""

import math
from functools import lru_cache

import numpy as np

from sktexture.image import Array, Box
from sktexture.kernels.compiling import kernel
from sktexture.kernels.vectors import FLOAT64_LANES, load, splat_like, store

REACH = 13  # sigmas, beyond which the response is lost in float32
# The response at k / sigma = t is the real part of the sum of amplitude * exp(rate * t).
_RATES = np.array([-1.3932 + 0.6681j, -1.3732 + 2.0787j])
_SMOOTHING = np.array([1.3530 - 1.8151j, -0.3531 - 0.0902j])
_CURVATURE = np.array([-1.3563 - 5.2318j, 0.3446 + 2.2355j])
_LINES = 32  # that are filtered side by side


def laplacian(image: Array, spacing: Array, sigma: float, box: Box) -> Array:
    """Return sigma squared times the Laplacian of Gaussian within a box.

    As in ITK, the derivative comes first and then the other axes from the last, and each stage is
    rounded to float32. The border is repeated.
    """
    total = np.zeros([side.stop - side.start for side in box], np.float32)
    for derived in reversed(range(image.ndim)):
        stage = image
        for axis in [derived, *(a for a in reversed(range(image.ndim)) if a != derived)]:
            taps = _coefficients(float(sigma / spacing[axis]), sigma**2 if axis == derived else 0)
            lines = stage.reshape(math.prod(stage.shape[:axis]), stage.shape[axis], -1)
            found = _recurse(lines, taps, box[axis].start, box[axis].stop)
            stage = found.reshape(*stage.shape[:axis], -1, *stage.shape[axis + 1 :])
        _accumulate(total.ravel(), stage.ravel(), 1 / spacing[derived] ** 2)
    return total


@lru_cache(maxsize=256)
def _coefficients(sigma: float, curvature: float) -> Array:
    """Return the feedback, and the forward and backward taps. A curvature of 0 smooths."""
    poles = np.exp(_RATES / sigma)
    sums = (1 + poles) / (1 - poles)  # of both sides of a response
    amplitudes = _SMOOTHING / (_SMOOTHING @ sums).real
    if curvature:  # a flat line gives 0, and k² / 2 gives 1
        amplitudes = _CURVATURE - (_CURVATURE @ sums).real * amplitudes
        amplitudes *= curvature / (amplitudes @ (poles * sums / (1 - poles) ** 2)).real
    response = (poles ** np.arange(5)[:, None] @ amplitudes).real
    feedback = np.poly([*poles, *poles.conj()]).real
    forward, backward = np.convolve(feedback, response[:4]), np.convolve(feedback, response[1:])
    return np.array([feedback[1:], forward[:4], backward[:4]])


@kernel
def _recurse(lines: Array, taps: Array, start: int, stop: int) -> Array:
    """Filter along the middle of three axes, and keep the part from `start` to `stop`."""
    n_outer, length, n_inner = lines.shape
    out = np.empty((n_outer, stop - start, n_inner), np.float32)
    x = np.zeros((length + 8, _LINES))  # with four more rows at each end
    ahead, behind = np.empty_like(x), np.empty_like(x)
    side_by_side = n_inner if n_inner > 1 else n_outer
    for outer in range(n_outer if n_inner > 1 else 1):
        for first in range(0, side_by_side, _LINES):
            count = min(_LINES, side_by_side - first)
            if n_inner > 1:
                for k in range(length):
                    for lane in range(count):
                        x[k + 4, lane] = lines[outer, k, np.uint64(first + lane)]
            else:
                for lane in range(count):
                    for k in range(length):
                        x[k + 4, lane] = lines[first + lane, k, 0]
            _both_ways(x, taps, start, stop, ahead, behind)
            if n_inner > 1:
                for k in range(stop - start):
                    row = np.uint64(start + k + 4)
                    for lane in range(count):
                        out[outer, k, np.uint64(first + lane)] = (
                            ahead[row, lane] + behind[row, lane]
                        )
            else:
                for lane in range(count):
                    for k in range(stop - start):
                        row = np.uint64(start + k + 4)
                        out[first + lane, k, 0] = ahead[row, lane] + behind[row, lane]
    return out


@kernel
def _both_ways(x: Array, taps: Array, start: int, stop: int, ahead: Array, behind: Array) -> None:
    last, settling = len(x) - 5, 1 + taps[0].sum()
    forward, backward = taps[1].sum() / settling, taps[2].sum() / settling
    for k in range(4):  # a line that has always had its first value, and keeps its last
        for lane in range(_LINES):
            x[k, lane], ahead[k, lane] = x[4, lane], x[4, lane] * forward
            x[last + 1 + k, lane], behind[last + 1 + k, lane] = (
                x[last, lane],
                x[last, lane] * backward,
            )
    _sweep(x.ravel(), ahead.ravel(), taps[0], taps[1], 4, stop, 1, 0)
    _sweep(x.ravel(), behind.ravel(), taps[0], taps[2], last, last - 3 - start, -1, 1)


@kernel
def _sweep(
    x: Array, y: Array, d: Array, n: Array, first: int, count: int, sign: int, lag: int
) -> None:
    n0, n1, n2, n3 = (
        splat_like(y, n[0]),
        splat_like(y, n[1]),
        splat_like(y, n[2]),
        splat_like(y, n[3]),
    )
    d1, d2, d3, d4 = (
        splat_like(y, d[0]),
        splat_like(y, d[1]),
        splat_like(y, d[2]),
        splat_like(y, d[3]),
    )
    back = -sign * _LINES
    for k in range(count):
        row = (first + sign * k) * _LINES
        for at in range(row, row + _LINES, FLOAT64_LANES):
            source = at + lag * back
            fed = load(x, source) * n0 + load(x, source + back) * n1
            fed = fed + load(x, source + 2 * back) * n2 + load(x, source + 3 * back) * n3
            fed = fed - load(y, at + 4 * back) * d4 - load(y, at + 3 * back) * d3
            store(y, at, fed - load(y, at + 2 * back) * d2 - load(y, at + back) * d1)


@kernel
def _accumulate(total: Array, term: Array, factor: float) -> None:
    for k in range(total.size):
        total[k] = np.float64(total[k]) + np.float64(term[k]) * factor
