"""Filling the pixels that hold no measurement, in a way that depends only on those nearby."""

from collections.abc import Sequence

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel


def fill_gaps(volume: Array, missing: Array, radii: Sequence[int]) -> Array:
    """Mirror the known pixels into the gaps, axis by axis, as far as `radii`. The rest become 0."""
    filled = np.where(missing, 0, volume).astype(np.float64, order="C")
    known = np.ascontiguousarray(~missing)
    for axis in (2, 1, 0):
        lines = (int(np.prod(volume.shape[:axis])), volume.shape[axis], -1)
        _fill_lines(filled.reshape(lines), known.reshape(lines), int(radii[axis]))
    return filled


@kernel
def _fill_lines(values: Array, known: Array, radius: int) -> None:
    """Fill along the middle axis from the nearer end of each gap."""
    size = values.shape[1]
    was_known = np.empty(size, np.bool_)
    for outer in range(values.shape[0]):
        for inner in range(values.shape[2]):
            for k in range(size):
                was_known[k] = known[outer, k, inner]
            before, after = -1, -1
            for k in range(size):
                if was_known[k]:
                    before = k
                    continue
                while after < size and (after < k or not was_known[after]):
                    after += 1
                if before >= 0 and (after == size or k - before <= after - k):
                    edge, mirrored = before, 2 * before + 1 - k
                else:
                    edge, mirrored = after, 2 * after - 1 - k
                if edge < size and abs(edge - k) <= radius:
                    source = mirrored if 0 <= mirrored < size and was_known[mirrored] else edge
                    values[outer, k, inner] = values[outer, source, inner]
                    known[outer, k, inner] = True
