from . import exceptions
from ._version import __version__
from .base.extractor import Extractor
from .base.functions import FunctionExtractor, FunctionStep
from .base.image_step import ImageStep
from .base.inputs import as_images
from .datasets.checks import check_study
from .datasets.indexing import index_dicom
from .datasets.loading import load_study
from .datasets.samples import load_head_ct, simulate_study
from .datasets.study import Study
from .evaluation.characteristics import describe_cases
from .evaluation.decision_curve import decision_curve
from .evaluation.evaluate import compare, evaluate
from .evaluation.formula import signature_table
from .evaluation.further_metrics import further_metrics
from .evaluation.groups import metrics_by_group, metrics_by_site
from .evaluation.results import Comparison, Evaluation, Performance
from .evaluation.risk_groups import hazard_ratio
from .features.agreement import icc
from .features.catalogue import ibsi_features
from .features.families.dzm import GLDZMExtractor
from .features.families.ivh import IVHExtractor
from .features.families.loc import LocalIntensityExtractor
from .features.families.morph import MorphologyExtractor
from .features.families.ngl import NGLDMExtractor
from .features.families.ngt import NGTDMExtractor
from .features.families.rlm import GLRLMExtractor
from .features.families.szm import GLSZMExtractor
from .features.filtered import FilteredFeatures
from .features.glcm import GLCMExtractor, glcm_maps
from .features.habitats import HabitatExtractor
from .features.histogram import HistogramStats
from .features.ibsi import IBSIExtractor
from .features.lbp import LBPExtractor
from .features.maps import feature_maps
from .features.multiscale import MultiscaleExtractor
from .features.naming import feature_family, feature_filter
from .features.network.extractor import NetworkExtractor
from .features.pyradiomics.extractor import PyRadiomicsExtractor
from .features.shape import ShapeExtractor
from .features.stable import StableFeatures
from .features.wavelet import WaveletEnergyExtractor
from .filters.gabor import GaborFilter
from .filters.gaussian import GradientFilter, LoGFilter
from .filters.laws import LawsFilter
from .filters.mean import MeanFilter
from .filters.wavelets import SimoncelliFilter, WaveletFilter
from .image import Geometry, Image
from .inspection.evidence import evidence_map
from .io import read_image, write_image, write_mask
from .metrics.scorers import psnr_scorer, sensitivity_scorer, specificity_scorer, ssim_scorer
from .model_file.saving import load_model, save_model
from .models.case_features import CaseFeatures
from .models.cox import RidgeCox
from .models.logistic import EvenLogisticRegression
from .models.ridge import TunedRidge
from .models.signature import SignatureClassifier, SignatureCox, SignatureRegressor
from .models.table import make_table_pipeline
from .pipelines import (
    make_deep_pipeline,
    make_denoising_pipeline,
    make_ibsi_pipeline,
    make_lung_density_pipeline,
    make_osteosarcoma_pipeline,
    make_signature_pipeline,
    make_texture_pipeline,
)
from .plots.explaining import plot_evidence, plot_importance
from .plots.groups import plot_forest
from .plots.images import plot_denoising, plot_glcm_maps, plot_noise, plot_roi, plot_wavelet_bands
from .plots.maps import plot_map
from .plots.nomogram import plot_nomogram
from .plots.predictions import plot_decision_curve, plot_kaplan_meier, plot_predicted
from .plots.results import plot_calibration, plot_confusion_matrix, plot_features, plot_roc
from .preprocessing.channels import ChannelSelector
from .preprocessing.cropper import InscribedRectangleCropper
from .preprocessing.denoiser import LPGPCADenoiser, denoise_lpgpca
from .preprocessing.largest_slice import LargestSliceSelector
from .preprocessing.noise import NoiseEstimate, estimate_noise
from .preprocessing.normalizer import IntensityNormalizer
from .preprocessing.otsu import OtsuROIMasker
from .preprocessing.resampler import Resampler
from .preprocessing.ring import RingMasker
from .preprocessing.settler import ImageSettler
from .preprocessing.windower import IntensityWindower
from .report.writing import write_report
from .schema import Schema
from .tabular.correlation import CorrelationFilter
from .tabular.harmonization import ComBat
from .tabular.normal_scores import NormalScores
from .tabular.stat_test import StatTestSelector
from .tabular.weighting import EvidenceWeighter

__all__ = [
    "CaseFeatures",
    "ChannelSelector",
    "ComBat",
    "Comparison",
    "CorrelationFilter",
    "Evaluation",
    "EvenLogisticRegression",
    "EvidenceWeighter",
    "Extractor",
    "FilteredFeatures",
    "FunctionExtractor",
    "FunctionStep",
    "GLCMExtractor",
    "GLDZMExtractor",
    "GLRLMExtractor",
    "GLSZMExtractor",
    "GaborFilter",
    "Geometry",
    "GradientFilter",
    "HabitatExtractor",
    "HistogramStats",
    "IBSIExtractor",
    "IVHExtractor",
    "Image",
    "ImageSettler",
    "ImageStep",
    "InscribedRectangleCropper",
    "IntensityNormalizer",
    "IntensityWindower",
    "LBPExtractor",
    "LPGPCADenoiser",
    "LargestSliceSelector",
    "LawsFilter",
    "LoGFilter",
    "LocalIntensityExtractor",
    "MeanFilter",
    "MorphologyExtractor",
    "MultiscaleExtractor",
    "NGLDMExtractor",
    "NGTDMExtractor",
    "NetworkExtractor",
    "NoiseEstimate",
    "NormalScores",
    "OtsuROIMasker",
    "Performance",
    "PyRadiomicsExtractor",
    "Resampler",
    "RidgeCox",
    "RingMasker",
    "Schema",
    "ShapeExtractor",
    "SignatureClassifier",
    "SignatureCox",
    "SignatureRegressor",
    "SimoncelliFilter",
    "StableFeatures",
    "StatTestSelector",
    "Study",
    "TunedRidge",
    "WaveletEnergyExtractor",
    "WaveletFilter",
    "__version__",
    "as_images",
    "check_study",
    "compare",
    "decision_curve",
    "denoise_lpgpca",
    "describe_cases",
    "estimate_noise",
    "evaluate",
    "evidence_map",
    "exceptions",
    "feature_family",
    "feature_filter",
    "feature_maps",
    "further_metrics",
    "glcm_maps",
    "hazard_ratio",
    "ibsi_features",
    "icc",
    "index_dicom",
    "load_head_ct",
    "load_model",
    "load_study",
    "make_deep_pipeline",
    "make_denoising_pipeline",
    "make_ibsi_pipeline",
    "make_lung_density_pipeline",
    "make_osteosarcoma_pipeline",
    "make_signature_pipeline",
    "make_table_pipeline",
    "make_texture_pipeline",
    "metrics_by_group",
    "metrics_by_site",
    "plot_calibration",
    "plot_confusion_matrix",
    "plot_decision_curve",
    "plot_denoising",
    "plot_evidence",
    "plot_features",
    "plot_forest",
    "plot_glcm_maps",
    "plot_importance",
    "plot_kaplan_meier",
    "plot_map",
    "plot_noise",
    "plot_nomogram",
    "plot_predicted",
    "plot_roc",
    "plot_roi",
    "plot_wavelet_bands",
    "psnr_scorer",
    "read_image",
    "save_model",
    "sensitivity_scorer",
    "signature_table",
    "simulate_study",
    "specificity_scorer",
    "ssim_scorer",
    "write_image",
    "write_mask",
    "write_report",
]
