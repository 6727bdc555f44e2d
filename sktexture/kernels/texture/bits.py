"""From the bits that mark pixels to a list of those pixels."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel
from sktexture.kernels.vectors import count_bits, lowest_bit

SPARE = 64 + 8  # room that a list needs beyond one entry per pixel
_TOP_BIT = -(2**63)


@inline_kernel
def append_marked(indices: Array, used: int, base: int, bits: int) -> int:
    """Append `base` plus each set bit's position, and return the list's new length.

    Writing eight at a time, needed or not, is quicker than a loop whose end cannot be foreseen.
    """
    length = used + count_bits(bits)
    while used < length:
        for k in range(8):
            indices[np.uint64(used + k)] = base + lowest_bit(bits | _TOP_BIT)
            bits &= bits - 1
        used += 8
    return length
