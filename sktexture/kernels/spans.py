"""An ROI as spans: its unbroken rows of pixels, each a start and a stop in a flat array."""

import numpy as np

from sktexture.image import Array, Box, as_volume
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.vectors import VECTOR_BYTES, load, lowest_bit, store, true_lanes

Triple = tuple[int, int, int]
_COLUMNS = 62  # of a row at once: their bits stay a positive number when they are shifted
_LOW_BITS = 2**_COLUMNS - 1
_WORTH_A_KERNEL = 8000  # pixels


def values_inside(pixels: Array, box: Box, inside: Array) -> Array:
    """Return ``pixels[box][inside]``, faster. `inside` is contiguous."""
    if inside.size < _WORTH_A_KERNEL or not pixels.flags.c_contiguous:
        return pixels[box][inside]
    corner = (box[0].start if len(box) == 3 else 0, box[-2].start, box[-1].start)
    values = np.empty(np.count_nonzero(inside), pixels.dtype)
    raw = as_volume(pixels).view(np.uint8)  # so that one kernel serves every dtype
    _gather(raw, pixels.itemsize, corner, as_volume(inside), values.view(np.uint8))
    return values


def placed_inside(values: Array, inside: Array) -> Array:
    """Return an array with one of the `values` at each pixel `inside`, and 0 elsewhere."""
    placed = np.zeros(inside.shape, values.dtype)
    placed[inside] = values
    return placed


@kernel
def _gather(raw: Array, itemsize: int, corner: Triple, inside: Array, out: Array) -> None:
    shape = (raw.shape[0], raw.shape[1], raw.shape[2] // itemsize)
    spans, _ = find_spans(inside, out.size // itemsize, shape, corner)
    source, used = raw.reshape(-1), 0
    for span in range(len(spans)):
        start, length = spans[span, 0] * itemsize, (spans[span, 1] - spans[span, 0]) * itemsize
        if length + VECTOR_BYTES <= min(out.size - used, source.size - start):
            for k in range(0, length, VECTOR_BYTES):
                store(out, used + k, load(source, start + k))
        else:
            for k in range(length):
                out[used + k] = source[start + k]
        used += length


@kernel
def find_spans(inside: Array, n_pixels: int, shape: Triple, corner: Triple) -> tuple[Array, Array]:
    """Return the spans of a mask placed at `corner` in `shape`, and where each slice's start."""
    depth, height, width = inside.shape
    ends = np.empty(2 * min(n_pixels, depth * height * (width + 1) // 2) + 1, np.int64)
    slice_starts, used, flags = np.zeros(depth + 1, np.int64), 0, inside.reshape(-1)
    for z in range(depth):
        for row in range(height):
            origin = ((z + corner[0]) * shape[1] + row + corner[1]) * shape[2] + corner[2]
            for column in range(0, width, _COLUMNS):
                bits = _flags_from(flags, (z * height + row) * width + column)
                # An odd number of ends so far means that the pixel before is in the ROI.
                changes = (bits ^ (2 * (bits & _LOW_BITS) + used % 2)) & (
                    _LOW_BITS >> max(column + _COLUMNS - width, 0)
                )
                while changes:
                    ends[used], used = origin + column + lowest_bit(changes), used + 1
                    changes &= changes - 1
            ends[used] = origin + width
            used += used % 2
        slice_starts[z + 1] = used // 2
    return ends[:used].reshape(-1, 2), slice_starts


@inline_kernel
def _flags_from(flags: Array, start: int) -> int:
    if start + 64 <= flags.size:
        return true_lanes(flags, start)
    bits = 0
    for k in range(flags.size - start):
        bits |= int(flags[start + k]) << k
    return bits
