"""Denoising by local pixel grouping and principal component analysis (LPG-PCA)."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Tags

from sktexture.base.declaring import declare
from sktexture.base.image_step import ImageStep
from sktexture.base.inputs import as_image
from sktexture.base.parameters import check_count, check_option, check_positive
from sktexture.base.transformer import RUNNING_PARAMETERS
from sktexture.exceptions import ImageError
from sktexture.image import Array, Image
from sktexture.image.colour import brightness, each_colour
from sktexture.image.padding import corner_plateau
from sktexture.kernels.denoise import collaborative, cubes, paper, volumes
from sktexture.kernels.denoise.noise import KINDS
from sktexture.kernels.denoise.slices import denoise_slices
from sktexture.kernels.denoise.tiles import Slice

# Orthonormal, so noise of one sigma in red, green and blue has that sigma in each of these.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


@declare(tracks_geometry=True)
class LPGPCADenoiser(ImageStep):
    r"""Remove noise by shrinking the principal components of groups of similar blocks.

    For noise of standard deviation :math:`\sigma`, the paper scales a component of variance
    :math:`\lambda` by :math:`\max(\lambda - \sigma^2, 0) / \lambda`. The collaborative filter first
    keeps the components that rise above pure noise, then scales them by
    :math:`\lambda / (\lambda + \sigma^2)` with :math:`\lambda` from that first result, and writes
    every block of a group back. Correlated noise is whitened first, and the bias of Rician noise is
    removed afterwards.

    A volume is denoised in its acquired slices (`Image.slice_axis`), and across them if they are
    thin. The whole image is denoised, whatever its mask, and padding comes back unchanged. The
    result is float64.

    Parameters
    ----------
    sigma : float, optional
        Standard deviation of the noise, in the image's own units; 0 changes nothing. By default
        each slice's noise is estimated, as by `estimate_noise`.
    noise : "white", "correlated" or "rician", optional
        The kind of noise: correlated as in CT, or Rician as in magnitude MR. By default it is white
        if `sigma` is given, and otherwise follows from the modality or the look of the slice.
    strength : float, default=1.0
        The share of the change that is applied, from 0 (none) to 1.
    across_slices : bool, optional
        Whether a volume is also filtered in groups of cubes. By default it is if neighbouring
        slices show much the same anatomy, unless `method`, `block_size`, `window_size` or
        `n_stages` is set: those describe the filter of single slices.
    method : "collaborative" or "paper", default="collaborative"
        "paper" is the published method. It is worse, and some hundred times slower.
    fast : bool, default=False
        Make the collaborative filter about three times faster, for about 0.16 dB.
    grouping : "nearest" or "threshold", default="nearest"
        For "paper": group the 250 nearest blocks, or those within a threshold.
    block_size : int, optional
        Side of the blocks in all stages, from 3 to 12. By default 7 for "paper", else 6 to 9.
    window_size : int, optional
        Side of the window that is searched for blocks. The collaborative filter rounds it to 16,
        32, 48 or 64 positions.
    n_stages : int, optional
        By default "paper" goes on until successive outputs have an SSIM above 0.99, for at most 10
        stages. The collaborative filter has three stages, or two if `fast`.
    n_jobs : int, optional
        Number of threads, over images or within one. The result does not depend on it.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    See Also
    --------
    denoise_lpgpca : The same for one image.
    estimate_noise : The noise that it would remove.

    References
    ----------
    Fadaee, Shamsi, Saberkari and Sedaaghi, Computed tomography images de-noising using a novel two
    stage adaptive algorithm.

    Zhang, Dong, Zhang and Shi, Two-stage image denoising by principal component analysis with local
    pixel grouping, Pattern Recognition 43 (2010) 1531-1549.

    Examples
    --------
    >>> import numpy as np
    >>> clean = np.indices((64, 64))[1] // 16 * 50.0
    >>> noisy = np.random.default_rng(0).normal(clean, 10)
    >>> denoised = LPGPCADenoiser().fit_transform([noisy])[0, 0]
    >>> bool(np.std(denoised.pixels - clean) < 2)
    True
    """

    sigma: float | None = None
    _: KW_ONLY
    noise: str | None = None
    strength: float = 1.0
    across_slices: bool | None = None
    method: str = "collaborative"
    fast: bool = False
    grouping: str = "nearest"
    block_size: int | None = None
    window_size: int | None = None
    n_stages: int | None = None

    is_costly = keeps_unit = is_approximate = True

    def check_params(self) -> None:
        if self.sigma is not None:
            check_positive(self.sigma, "sigma", or_zero=True)
        check_option(self.noise, "noise", (None, *KINDS))
        if not (isinstance(self.strength, Real) and 0 <= float(self.strength) <= 1):
            raise ValueError(f"strength must be a number from 0 to 1, not {self.strength!r}.")
        check_option(self.method, "method", ("collaborative", "paper"))
        check_option(self.grouping, "grouping", paper.GROUPINGS)
        if self.across_slices not in (None, False, True):
            raise ValueError(
                f"across_slices must be True, False or None, not {self.across_slices!r}."
            )
        if self.across_slices and self.method == "paper":
            raise ValueError('method="paper" works on single slices. Leave across_slices out.')
        if self.fast not in (False, True):
            raise ValueError(f"fast must be True or False, not {self.fast!r}.")
        if self.block_size is not None:
            check_count(self.block_size, "block_size", 3, 12)
        if self.window_size is not None:
            check_count(self.window_size, "window_size", (self.block_size or 7) + 2, 127)
        if self.n_stages is not None:
            most = paper.MAX_STAGES if self.method == "paper" else len(self._recipe().stages)
            check_count(self.n_stages, "n_stages", 1, most)

    def reach(self, image: Image) -> Array:
        if self._may_cross_slices(image):
            return np.full(3, np.inf)
        # A slice's noise, range and padding come from all of it, and from no other slice.
        across = [axis == image.slice_axis for axis in range(3)]
        return np.where(across if image.pixels.ndim == 3 else [False, False], 0, np.inf)

    def _may_cross_slices(self, image: Image) -> bool:
        if self.across_slices is not None:
            return bool(self.across_slices) and image.pixels.ndim == 3
        is_adjusted = self.block_size or self.window_size or self.n_stages
        return self.method == "collaborative" and not is_adjusted and volumes.may_be_thin(image)

    def _recipe(self) -> collaborative.Recipe:
        return collaborative.FAST if self.fast else collaborative.DEFAULT

    def _noise_finder(self) -> Callable[[Slice], Array]:
        block, window = (size and int(size) for size in (self.block_size, self.window_size))
        if self.method == "collaborative":
            recipe = self._recipe().adjusted(block, window, self.n_stages)
            return partial(collaborative.find_noise, recipe=recipe)
        preset = paper.GROUPINGS[self.grouping]
        settings = preset._replace(block=block or preset.block, window=window or preset.window)
        return partial(paper.find_noise, settings=settings, n_stages=self.n_stages)

    def _denoise(self, image: Image, clean: Array | None = None) -> Array:
        if self._may_cross_slices(image) and (
            self.across_slices or volumes.has_thin_slices(image, self.sigma, self.noise)
        ):
            return volumes.denoise_volume(
                image,
                self.sigma,
                self._noise_finder(),
                cubes.FAST if self.fast else cubes.DEFAULT,
                self.threads,
                kind=self.noise,
                strength=self.strength,
            )
        return denoise_slices(
            image, self.sigma, self._noise_finder(), self.threads, clean, self.noise, self.strength
        )

    def apply(self, image: Image) -> Image:
        settings = ", ".join(
            f"{name}={value}"
            for name, value in self.get_params().items()
            if value is not None and name not in RUNNING_PARAMETERS
        )
        history = (*image.history, f"Denoised by LPGPCADenoiser({settings})")
        if image.rgb is not None:
            rgb = self._denoise_colours(image)
            return image.replace(
                pixels=brightness(rgb), rgb=rgb, white=image.white, history=history
            )
        pixels = self._denoise(image)
        # A pale picture keeps its colours, in case a later step settles on them.
        faint = (
            None
            if image.faint_rgb is None
            else image.faint_rgb + (pixels - image.pixels)[..., None]
        )
        return image.replace(
            pixels=pixels, faint_rgb=faint, marks=image.marks, white=image.white, history=history
        )

    def _denoise_colours(self, image: Image) -> Array:
        """Denoise the brightness and two opponent colours, each with its own noise."""
        if image.padding is None:  # a fundus' black corners are no plateau at a colour's minimum
            image = image.replace(padding=corner_plateau(image.pixels, connected=True))
        planes = np.asarray(image.rgb) @ _OPPONENT.T
        return each_colour(lambda one: self._denoise(image.replace(pixels=one)), planes) @ _OPPONENT

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


def denoise_lpgpca(
    pixels: Any,
    sigma: float | None = None,
    *,
    reference: Any = None,
    channel_axis: int | None = None,
    **params: Any,
) -> Array:
    """Denoise one image or volume.

    Parameters
    ----------
    pixels : array of shape (rows, columns) or (slices, rows, columns)
        A plateau at the minimum that reaches the corners counts as padding. An `Image` or a path
        will do too.
    sigma : float, optional
        Standard deviation of white noise. By default the noise is estimated.
    reference : array, optional
        The clean image. ``method="paper"`` then stops by the paper's rule: when a stage raises
        neither PSNR nor SSIM by more than 1%.
    channel_axis : int, optional
        The axis of red, green and blue. A colour `Image` or file needs none, and gives them last.
    **params
        Further parameters of `LPGPCADenoiser`, such as `strength` and `noise`.

    Returns
    -------
    float64 array of the same shape

    See Also
    --------
    LPGPCADenoiser : The method, and the same as a step of a pipeline.

    References
    ----------
    Fadaee, Shamsi, Saberkari and Sedaaghi, Computed tomography images de-noising using a novel two
    stage adaptive algorithm.

    Zhang, Dong, Zhang and Shi, Two-stage image denoising by principal component analysis with local
    pixel grouping, Pattern Recognition 43 (2010) 1531-1549.

    Examples
    --------
    >>> import numpy as np
    >>> noisy = np.random.default_rng(0).normal(100, 10, (64, 64))
    >>> bool(denoise_lpgpca(noisy, 10).std() < 2)
    True
    """
    image = as_image(pixels, channel_axis).load()
    denoiser = LPGPCADenoiser(sigma, **params).fit([image])
    if image.is_colour:
        if reference is not None:
            raise ValueError("reference is for grey images. Leave it out.")
        last = -1 if channel_axis is None else channel_axis
        return np.moveaxis(denoiser._denoise_colours(image), -1, last)
    if reference is not None:
        reference = as_image(reference).pixels
        if denoiser.method != "paper":
            raise ValueError('reference only decides when method="paper" stops. Leave it out.')
        if np.shape(reference) != image.pixels.shape:
            raise ImageError(f"reference must be the clean image, of shape {image.pixels.shape}.")
    return denoiser._denoise(image, reference)
