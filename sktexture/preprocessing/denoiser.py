"""Denoising by local pixel grouping and principal component analysis (LPG-PCA)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from sktexture._base import ImageStep
from sktexture._validation import as_image, check_count, check_option, check_positive
from sktexture.exceptions import ImageError
from sktexture.image import Array, Image
from sktexture.kernels.denoise.noise import white_sigma
from sktexture.kernels.denoise.padding import corner_plateau
from sktexture.kernels.denoise.paper import GROUPINGS, MAX_STAGES, denoise_paper
from sktexture.kernels.filling import mirror_outside
from sktexture.kernels.region import as_volume


class LPGPCADenoiser(ImageStep):
    """Remove noise by shrinking the principal components of groups of similar blocks."""

    def __init__(
        self,
        sigma: float | None = None,
        *,
        method: str = "paper",
        grouping: str = "nearest",
        block_size: int | None = None,
        window_size: int | None = None,
        n_stages: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.sigma = sigma
        self.method = method
        self.grouping = grouping
        self.block_size = block_size
        self.window_size = window_size
        self.n_stages = n_stages
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_params(self) -> None:
        if self.sigma is not None:
            check_positive(self.sigma, "sigma", or_zero=True)
        check_option(self.method, "method", ("paper",))
        check_option(self.grouping, "grouping", GROUPINGS)
        if self.block_size is not None:
            check_count(self.block_size, "block_size", 2, 12)
        if self.window_size is not None:
            check_count(self.window_size, "window_size", (self.block_size or 7) + 8, 127)
        if self.n_stages is not None:
            check_count(self.n_stages, "n_stages", 1, MAX_STAGES)

    def _apply(self, image: Image, reference: Array | None = None) -> Image:
        pixels, measured = image.pixels.astype(np.float64), image.replace(mask=None).roi
        if not np.isfinite(pixels[measured]).all():
            raise ImageError("the image holds NaN or infinity. Fill those pixels in.")
        settings = GROUPINGS[self.grouping]
        settings = settings._replace(
            block=self.block_size or settings.block, window=self.window_size or settings.window
        )
        for index, plane in enumerate(as_volume(pixels)):
            valid, plateau = as_volume(measured)[index], corner_plateau(plane)
            valid = valid if plateau is None else valid & ~plateau
            sigma = white_sigma(plane, valid) if self.sigma is None else self.sigma
            if sigma and valid.any():
                clean = None if reference is None else as_volume(reference)[index] / sigma
                noisy = mirror_outside(plane, valid) / sigma
                denoised = denoise_paper(noisy, valid, settings, self.n_stages, clean, 1)
                plane[valid] = denoised[valid] * sigma
        return image.replace(pixels=pixels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


def denoise_lpgpca(
    pixels: ArrayLike, sigma: float | None = None, *, reference: Any = None, **params: Any
) -> Array:
    """Denoise one array."""
    image = as_image(pixels).load()
    denoiser = LPGPCADenoiser(sigma, **params).fit([image])
    return denoiser._apply(image, reference).pixels.copy()
