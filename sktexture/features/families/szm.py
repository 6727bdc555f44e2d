"""IBSI's size zone features."""

from sktexture.features.family import MATRIX_SYMBOLS, Family
from sktexture.features.one_family import TextureExtractor
from sktexture.kernels.texture.matrices import mean_of_defined

FAMILY = Family(
    name="glszm",
    title="Size zone",
    symbols=MATRIX_SYMBOLS.format(things="zones", size="size"),
    compute=lambda roi: mean_of_defined(roi.texture.zones[0]),
    is_texture=True,
)


class GLSZMExtractor(TextureExtractor):
    r"""Compute IBSI's 16 size zone features.

    :math:`p_{ij}` is the share of connected zones of one grey level that have level :math:`i` and
    :math:`j` pixels. Corners connect. The large zone emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    aggregation : str, optional
        "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg" or "3D_comb". "2D" averages the
        features of the slices, "2_5D" adds up their matrices, and "3D" also links the slices.
        This family has no directions, so "avg" and "comb" are the same.
        By default "3D_avg" if most training images are volumes, else "2D_avg".
    levels : int, default=32
        Number of grey levels.
    bin_width : float, optional
        Width of a grey level, counted from the range's low end. It overrides `levels`.
    intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
        The range that is binned: each ROI's own, that of the training ROIs, or a given one.
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    See Also
    --------
    IBSIExtractor : Several families at once.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> extractor = GLSZMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "szm_lze_2D"])
    5.0
    """

    families = ("szm",)
