"""The collaborative LPG-PCA filter: stages on groups of blocks, and two cheap corrections."""

import operator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pywt

from sktexture.image import Array, Box
from sktexture.kernels.compiling import vector_kernel
from sktexture.kernels.denoise import cosine, groups
from sktexture.kernels.denoise.groups import Stage
from sktexture.kernels.denoise.tiles import Slice, run_stage, thread_pool
from sktexture.kernels.vectors import LANES


class Recipe(NamedTuple):
    """The stages of the filter, and the shares in which their results are mixed."""

    stages: tuple[Stage, ...]
    cosine_share: float = 0.0
    coarse: "Recipe | None" = None  # filters the image at half its size, where groups see further
    coarse_share: float = 0.0

    def adjusted(self, block: int | None, window: int | None, n_stages: int | None) -> "Recipe":
        """Return the recipe with a user's settings. The corrections follow only the last stage."""
        stages = self.stages[:n_stages]
        if block is not None:
            stages = tuple(
                stage._replace(
                    block=block,
                    step=stage.step * block // stage.block,
                    sparsity=min(stage.sparsity, block // 2),
                )
                for stage in stages
            )
        if window is not None:
            positions = (min(max(round((window - s.block) / LANES), 1), 4) * LANES for s in stages)
            stages = tuple(s._replace(search=n) for s, n in zip(stages, positions, strict=True))
        return self._replace(stages=stages) if len(stages) == len(self.stages) else Recipe(stages)


_COSINE_STEP = 6
# Found by coordinate search on ten CT and MR crops that the benchmark leaves out.
DEFAULT = Recipe(
    stages=(
        Stage(
            block=6,
            search=32,
            members=40,
            step=4,
            enough=3,
            strength=1.58,
            flat=0.65,
            sparsity=1,
            guiding=0.12,
            share=1.0,
        ),
        Stage(
            block=9,
            search=48,
            members=32,
            step=6,
            enough=8,
            strength=0.88,
            flat=0.016,
            sparsity=3,
            guiding=0.28,
            share=1.12,
        ),
        Stage(
            block=7,
            search=32,
            members=32,
            step=5,
            enough=6,
            strength=0.52,
            flat=0.016,
            sparsity=4,
            guiding=0.45,
            share=0.5,
        ),
    ),
    cosine_share=0.14,
    coarse=Recipe(
        stages=(
            Stage(
                block=6,
                search=32,
                members=24,
                step=4,
                enough=2,
                strength=1.8,
                flat=0.65,
                sparsity=1,
                guiding=0.12,
                share=1.0,
            ),
            Stage(
                block=8,
                search=32,
                members=32,
                step=6,
                enough=6,
                strength=0.9,
                flat=0.016,
                sparsity=3,
                guiding=0.45,
                share=1.2,
            ),
        )
    ),
    coarse_share=0.65,
)
FAST = Recipe(
    stages=(
        Stage(
            block=6,
            search=32,
            members=24,
            step=5,
            enough=2,
            strength=1.88,
            flat=0.8,
            sparsity=1,
            guiding=0.14,
            share=1.0,
        ),
        Stage(
            block=8,
            search=32,
            members=16,
            step=7,
            enough=5,
            strength=1.07,
            flat=0.016,
            sparsity=4,
            guiding=0.45,
            share=1.22,
        ),
    ),
    cosine_share=0.3,
    coarse=Recipe(
        stages=(
            Stage(
                block=7,
                search=32,
                members=16,
                step=5,
                enough=2,
                strength=2.0,
                flat=0.65,
                sparsity=2,
                guiding=0.12,
                share=1.0,
            ),
            Stage(
                block=9,
                search=32,
                members=16,
                step=7,
                enough=4,
                strength=0.9,
                flat=0.016,
                sparsity=4,
                guiding=0.45,
                share=1.1,
            ),
        )
    ),
    coarse_share=0.6,
)


def find_noise(job: Slice, recipe: Recipe) -> Array:
    """Return the noise in a float32 slice."""
    shape = job.noisy.shape
    needed = max(stage.block + stage.search - 1 for stage in recipe.stages)
    if min(shape) < needed:
        margins = [(0, max(needed - side, 0)) for side in shape]
        noisy, valid = np.pad(job.noisy, margins, "symmetric"), np.pad(job.valid, margins)
        return find_noise(job._replace(noisy=noisy, valid=valid), recipe)[: shape[0], : shape[1]]

    if job.is_whitened:
        # Whitened CT noise is faint at coarse scales, where a second pass would take small lesions.
        # Fewer references cost it 0.02 dB, and pay for the whitening.
        stages = tuple(stage._replace(step=stage.step + 1) for stage in recipe.stages)
        recipe = Recipe(stages, recipe.cosine_share)
    if recipe.coarse is None:
        return _fine_noise(job, recipe)
    # Each size keeps the tiles' threads busy while the other waits for a stage to end.
    with thread_pool(1 if job.spread is map else 2) as both:
        sizes = [partial(_fine_noise, job, recipe), partial(_coarse_noise, job, recipe.coarse)]
        noise, coarse = both(operator.call, sizes)
    missed = _blur(coarse - _halve(noise), 0.25) * np.float32(recipe.coarse_share)
    noise += _double(missed)[: shape[0], : shape[1]]
    return noise


def _fine_noise(job: Slice, recipe: Recipe) -> Array:
    noise = _group_stage(job, None, recipe.stages[0])
    for stage in recipe.stages[1:]:
        _mix(noise, _group_stage(job, noise, stage), stage.share)
    if recipe.cosine_share:
        _mix(noise, _cosine_stage(job, noise), recipe.cosine_share)
    return noise


def _coarse_noise(job: Slice, recipe: Recipe) -> Array:
    half = _halve(job.noisy)
    return find_noise(job._replace(noisy=half, valid=np.ones(half.shape, bool)), recipe)


def _group_stage(job: Slice, noise: Array | None, stage: Stage) -> Array:
    taper = _taper(stage.block)

    def filter_tile(box: Box, rows: Array, columns: Array) -> tuple[Array, Array]:
        noisy = _cut(job.noisy, box)
        if noise is None:
            pilot, guide = noisy, _blur(noisy, stage.guiding)
        else:
            pilot = noisy - _cut(noise, box)
            guide = _mix(pilot.copy(), noisy, stage.guiding)
        variances = _variances_at(job, box, rows, columns)
        found, weights, operations = groups.filter_tile(
            noisy,
            pilot,
            guide,
            _cut(job.valid, box),
            variances,
            rows,
            columns,
            stage,
            noise is not None,
            taper,
        )
        job.tally(operations)
        return found[:, :-LANES], weights[:, :-LANES]

    return run_stage(filter_tile, job.noisy, stage.block, stage.step, stage.search, job.spread)


def _cosine_stage(job: Slice, noise: Array) -> Array:
    def filter_tile(box: Box, rows: Array, columns: Array) -> tuple[Array, Array]:
        noisy, variances = _cut(job.noisy, box), _variances_at(job, box, rows, columns)
        found, weights, operations = cosine.filter_tile(
            noisy, noisy - _cut(noise, box), variances, rows, columns, _taper(cosine.BLOCK)
        )
        job.tally(operations)
        return found[:, :-LANES], weights[:, :-LANES]

    return run_stage(filter_tile, job.noisy, cosine.BLOCK, _COSINE_STEP, 0, job.spread)


@cache
def _taper(block: int) -> Array:
    return np.kaiser(block, 2.5).astype(np.float32)


def _halve(image: Array) -> Array:
    """Return the wavelet approximation, in which white noise stays white and as strong."""
    return _halve_rows(_halve_rows(image).T).T.copy()


def _halve_rows(image: Array) -> Array:
    return pywt.dwt(np.ascontiguousarray(image), "sym4")[0]


def _double(half: Array) -> Array:
    taller = pywt.idwt(half.T.copy(), None, "sym4").T.copy()
    return pywt.idwt(taller, None, "sym4")


def _cut(image: Array, box: Box) -> Array:
    """Copy a tile, with spare columns that let a vector be read at any pixel."""
    part = image[box]
    tile = np.empty((len(part), part.shape[1] + LANES), image.dtype)
    tile[:, :-LANES], tile[:, -LANES:] = part, part[:, -1:]
    return tile


def _variances_at(job: Slice, box: Box, rows: Array, columns: Array) -> Array:
    if job.variances.size == 1:
        return np.full((rows.size, columns.size), job.variances.item())
    cells = (
        (part.start + extent + 4) * n_cells // (side + 1)
        for part, extent, n_cells, side in zip(
            box, (rows, columns), job.variances.shape, job.noisy.shape, strict=True
        )
    )
    return job.variances[np.ix_(*cells)]


@vector_kernel
def _mix(first: Array, second: Array, share: float) -> Array:
    """Move `first` toward `second` by `share`, in place."""
    flat, other = first.ravel(), second.ravel()
    for k in range(flat.size):
        flat[k] += np.float32(share) * (other[k] - flat[k])
    return first


@vector_kernel
def _blur(image: Array, weight: float) -> Array:
    """Smooth along both axes with the weights (weight, 1 - 2 weight, weight)."""
    height, width = image.shape
    side, middle = np.float32(weight), np.float32(1 - 2 * weight)
    blurred, line = np.empty_like(image), np.empty(width + 2, np.float32)
    for row in range(height):
        above, here, below = image[max(row - 1, 0)], image[row], image[min(row + 1, height - 1)]
        for k in range(width):
            line[k + 1] = side * (above[k] + below[k]) + middle * here[k]
        line[0], line[-1] = line[1], line[-2]
        for k in range(width):
            blurred[row, k] = side * (line[k] + line[k + 2]) + middle * line[k + 1]
    return blurred
