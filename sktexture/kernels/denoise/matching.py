"""Finding the blocks that most resemble a reference block."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.vectors import (
    ACCUMULATORS,
    LANES,
    count_bits,
    lanes_below,
    load,
    lowest_bit,
    splat,
    splat_at,
    store,
)

_INDEX_BITS = 12  # enough for 64 x 64 candidates


@kernel
def sample_offsets(block: int, sparsity: int, stride: int) -> Array:
    """Return the offsets of a slanted lattice that takes one in `sparsity` of a block's pixels."""
    slant = 1 + sparsity // 4
    offsets, count = np.empty(block * block + 1, np.int64), 0
    for down in range(block):
        for right in range(block):
            offsets[count] = down * stride + right
            count += (slant * down + right) % sparsity == 0
    return offsets[:count]


@kernel
def block_distances(
    guide: Array, reference: int, corner: int, samples: Array, search: int, out: Array
) -> None:
    """Write the squared distances of the `search` x `search` blocks from `corner` on.

    Blocks are compared at the offsets `samples`. `search` is a multiple of 16.
    """
    stride = guide.shape[1]
    for row in range(0, search, ACCUMULATORS):
        for column in range(0, search, LANES):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
            for sample in samples:
                reference_at, at = (
                    splat_at(guide, reference + sample),
                    corner + row * stride + column + sample,
                )
                d0, d1 = load(guide, at) - reference_at, load(guide, at + stride) - reference_at
                d2, d3 = (
                    load(guide, at + 2 * stride) - reference_at,
                    load(guide, at + 3 * stride) - reference_at,
                )
                s0, s1, s2, s3 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2, s3 + d3 * d3
                if ACCUMULATORS == 8:
                    d4, d5 = (
                        load(guide, at + 4 * stride) - reference_at,
                        load(guide, at + 5 * stride) - reference_at,
                    )
                    d6, d7 = (
                        load(guide, at + 6 * stride) - reference_at,
                        load(guide, at + 7 * stride) - reference_at,
                    )
                    s4, s5, s6, s7 = s4 + d4 * d4, s5 + d5 * d5, s6 + d6 * d6, s7 + d7 * d7
            to = row * search + column
            store(out, to, s0)
            store(out, to + search, s1)
            store(out, to + 2 * search, s2)
            store(out, to + 3 * search, s3)
            if ACCUMULATORS == 8:
                store(out, to + 4 * search, s4)
                store(out, to + 5 * search, s5)
                store(out, to + 6 * search, s6)
                store(out, to + 7 * search, s7)


@kernel
def select_nearest(keys: Array, reference: int, chosen: Array) -> None:
    """Fill `chosen` with the indices of the smallest distances, `reference` always among them.

    `keys` are the float32 distances viewed as int32, which keeps their order. Their last bits
    become the index, so that no two tie, and a cut with just enough below it is found by bisection.
    """
    lowest = np.int32(2**31 - 1)
    keys[reference] = 2**31 - 2 ** (_INDEX_BITS + 1)
    for k in range(keys.size):
        key = np.int32((keys[k] & -(1 << _INDEX_BITS)) | k)
        keys[k] = key
        lowest = min(lowest, key)
    keys[reference] = -1
    # Adding 2^23 doubles a float. Widen the bracket until it holds the cut, then halve it.
    low, reach = int(lowest), 1 << 23
    while True:
        high = cut = min(low + reach, 2**31 - 1)
        below = _count_below(keys, cut)
        if below >= chosen.size:
            break
        low, reach = high, 2 * reach
    while below != chosen.size:
        cut = (low + high) >> 1
        below = _count_below(keys, cut)
        low, high = (cut, high) if below < chosen.size else (low, cut)
    n_chosen = 0
    for start in range(0, keys.size, 4 * LANES):
        bits = 0
        for part in range(0, 4 * LANES, LANES):
            bits |= lanes_below(keys, start + part, cut) << part
        while bits:
            chosen[n_chosen] = start + lowest_bit(bits)
            n_chosen += 1
            bits &= bits - 1


@kernel
def _count_below(keys: Array, limit: int) -> int:
    count = 0
    for start in range(0, keys.size, 4 * LANES):
        for part in range(0, 4 * LANES, LANES):
            count += count_bits(lanes_below(keys, start + part, limit))
    return count
