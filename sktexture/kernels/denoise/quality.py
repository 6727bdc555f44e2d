"""PSNR and SSIM over chosen pixels, always with an explicit range."""

import numpy as np

from sktexture.image import Array, as_volume


def psnr(clean: Array, image: Array, data_range: float, counted: Array) -> float:
    """Return the peak signal-to-noise ratio in dB."""
    error = np.mean((clean[counted].astype(np.float64) - image[counted]) ** 2)
    return float(10 * np.log10(data_range**2 / error)) if error else np.inf


def ssim(clean: Array, image: Array, data_range: float, counted: Array) -> float:
    """Return scikit-image's SSIM of the slices on axis 0; NaN if no window fits."""
    from skimage.metrics import structural_similarity  # slow to import

    if min(clean.shape[-2:]) < 7:
        return np.nan
    _, similarity = structural_similarity(
        as_volume(clean).astype(np.float64),
        as_volume(image).astype(np.float64),
        data_range=data_range,
        channel_axis=0,
        full=True,
    )
    whole_windows = np.s_[:, 3:-3, 3:-3]
    values = similarity[whole_windows][as_volume(counted)[whole_windows]]
    return float(values.mean()) if values.size else np.nan
