"""Denoise medical images and classify them by texture, as scikit-learn pipelines.

This is research software, not a medical device.
"""

from sktexture._version import __version__
from sktexture.datasets.loading import load_study
from sktexture.datasets.samples import load_head_ct, simulate_study
from sktexture.features.glcm import GLCMExtractor, glcm_maps
from sktexture.features.histogram import HistogramStats
from sktexture.features.wavelet import WaveletEnergyExtractor
from sktexture.image import Geometry, Image
from sktexture.io import read_image, write_image, write_mask
from sktexture.pipelines import (
    make_denoising_pipeline,
    make_lung_density_pipeline,
    make_osteosarcoma_pipeline,
)
from sktexture.preprocessing.cropper import InscribedRectangleCropper
from sktexture.preprocessing.denoiser import LPGPCADenoiser, denoise_lpgpca
from sktexture.preprocessing.largest_slice import LargestSliceSelector
from sktexture.preprocessing.noise import NoiseEstimate, estimate_noise
from sktexture.preprocessing.otsu import OtsuROIMasker
from sktexture.preprocessing.resampler import Resampler
from sktexture.preprocessing.windower import IntensityWindower
from sktexture.scoring import psnr_scorer, sensitivity_scorer, specificity_scorer, ssim_scorer
from sktexture.selection import StatTestSelector
from sktexture.study.image_plots import plot_denoising

__all__ = [
    "GLCMExtractor",
    "Geometry",
    "HistogramStats",
    "Image",
    "InscribedRectangleCropper",
    "IntensityWindower",
    "LPGPCADenoiser",
    "LargestSliceSelector",
    "NoiseEstimate",
    "OtsuROIMasker",
    "Resampler",
    "StatTestSelector",
    "WaveletEnergyExtractor",
    "__version__",
    "denoise_lpgpca",
    "estimate_noise",
    "glcm_maps",
    "load_head_ct",
    "load_study",
    "make_denoising_pipeline",
    "make_lung_density_pipeline",
    "make_osteosarcoma_pipeline",
    "plot_denoising",
    "psnr_scorer",
    "read_image",
    "sensitivity_scorer",
    "simulate_study",
    "specificity_scorer",
    "ssim_scorer",
    "write_image",
    "write_mask",
]
