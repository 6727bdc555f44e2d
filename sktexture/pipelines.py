"""Ready-made flat pipelines: the default model and its variants, then the three papers."""

import os
from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sktexture.base.docstrings import documented
from sktexture.base.extractor import Extractor
from sktexture.base.parameters import check_option
from sktexture.features.glcm import GLCMExtractor
from sktexture.features.histogram import HistogramStats
from sktexture.features.ibsi import IBSIExtractor
from sktexture.features.multiscale import MultiscaleExtractor
from sktexture.features.network.extractor import DEFAULT_NETWORK, PREFIX, NetworkExtractor
from sktexture.features.wavelet import WaveletEnergyExtractor
from sktexture.image import Image
from sktexture.models.case_features import CaseFeatures
from sktexture.models.cox import RidgeCox
from sktexture.models.ridge import TunedRidge
from sktexture.models.signature import SignatureClassifier, SignatureCox, SignatureRegressor
from sktexture.models.table import make_table_pipeline
from sktexture.outcomes.choosing import model_for
from sktexture.preprocessing.cropper import InscribedRectangleCropper
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.preprocessing.otsu import OtsuROIMasker
from sktexture.preprocessing.resampler import Resampler
from sktexture.preprocessing.settler import ImageSettler
from sktexture.tabular.correlation import CorrelationFilter
from sktexture.tabular.harmonization import ComBat
from sktexture.tabular.imputing import MiddleImputer
from sktexture.tabular.stat_test import StatTestSelector

_Spacing = str | float | Sequence[float] | None
_Range = str | tuple[float, float]
_ONE_VOXEL = Image(np.zeros((1, 1, 1)), spacing=(1, 1, 1))


@documented
def make_texture_pipeline(
    spacing: _Spacing = "auto",
    intensity_range: _Range = "roi",
    *,
    harmonize: bool = False,
    outcome: str = "classes",
    delta: Sequence[str] | None = None,
) -> Pipeline:
    """Build the default model for images or volumes, which ``sktexture study`` fits.

    The images are settled, `MultiscaleExtractor` describes each, and the steps of
    `make_table_pipeline` learn from those features and from any clinical columns.

    Parameters
    ----------
    %(recipe)s
    delta : pair of str, optional
        Two columns of images, such as ``("pre", "post")``. Each feature's change is added.

    Returns
    -------
    Pipeline
        It takes images, or a frame such as `Study.X`.

    See Also
    --------
    evaluate : Cross-validates it, with controls.
    make_ibsi_pipeline : A model on standardised features alone.

    Examples
    --------
    >>> list(make_texture_pipeline().named_steps)
    ['settle', 'features', 'rank', 'weigh', 'logistic']
    """
    steps = _feature_steps(spacing, MultiscaleExtractor(intensity_range=intensity_range), harmonize)
    return Pipeline([*steps, *make_table_pipeline(outcome).steps]).set_params(features__delta=delta)


@documented
def make_deep_pipeline(
    spacing: _Spacing = "auto",
    intensity_range: _Range = "roi",
    *,
    harmonize: bool = False,
    outcome: str = "classes",
    model: str | os.PathLike[str] = DEFAULT_NETWORK,
    device: str | None = None,
) -> Pipeline:
    """Build the default model with a pretrained network's features beside its own.

    The two are weighted apart, and each has half of the variance. It needs the extra ``[deep]``,
    and its first `fit` downloads the network.

    Parameters
    ----------
    %(recipe)s
    model, device : optional
        Those of `NetworkExtractor`.

    Returns
    -------
    Pipeline
        It takes images, or a frame such as `Study.X`.

    See Also
    --------
    NetworkExtractor : What is measured.
    make_texture_pipeline : The same without a network.

    Examples
    --------
    >>> [name for name, _ in make_deep_pipeline()["features"].extractor]
    ['texture', 'network']
    """
    extractors = [
        ("texture", MultiscaleExtractor(intensity_range=intensity_range)),
        ("network", NetworkExtractor(model, device)),
    ]
    pipeline = make_texture_pipeline(spacing, harmonize=harmonize, outcome=outcome)
    reach = max(_reach(part) for _, part in extractors)
    apart = {key: PREFIX for key in pipeline.get_params() if key.endswith("__apart")}
    return pipeline.set_params(settle__margin_pixels=reach, features__extractor=extractors, **apart)


@documented
def make_signature_pipeline(
    n_features: int = 10,
    outcome: str = "classes",
    *,
    spacing: _Spacing = "auto",
    intensity_range: _Range = "roi",
    harmonize: bool = False,
) -> Pipeline:
    """Build a model of a few of the default's features, which can be written down as a formula.

    The features are chosen in `fit`, and so anew in each fold.

    Parameters
    ----------
    n_features : int, default=10
        The number of image features. Clinical columns come on top.
    %(recipe)s

    Returns
    -------
    Pipeline
        It takes images, or a frame such as `Study.X`.

    See Also
    --------
    SignatureClassifier, SignatureRegressor, SignatureCox : Its last step, with the method.
    signature_table, plot_nomogram : The formula as a table, and as scales of points.

    Examples
    --------
    >>> list(make_signature_pipeline().named_steps)
    ['settle', 'features', 'signature']
    """
    last = model_for(outcome, SignatureClassifier(), SignatureRegressor(), SignatureCox())
    last.set_params(n_features=n_features, teacher=make_table_pipeline(outcome))
    steps = _feature_steps(spacing, MultiscaleExtractor(intensity_range=intensity_range), harmonize)
    return Pipeline([*steps, ("signature", last)])


@documented
def make_ibsi_pipeline(
    spacing: _Spacing = "auto",
    intensity_range: _Range = "roi",
    *,
    harmonize: bool = False,
    outcome: str = "classes",
) -> Pipeline:
    """Build a model on the IBSI features, as ``sktexture study --recipe ibsi`` does.

    Features that repeat an earlier one are dropped. The rest feed a strongly regularised logistic
    regression that weights the classes equally, or a ridge or ridge Cox regression.

    Parameters
    ----------
    %(recipe)s

    Returns
    -------
    Pipeline
        It takes images, or a frame such as `Study.X`.

    See Also
    --------
    IBSIExtractor : Its features.
    make_texture_pipeline : The default model.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> list(make_ibsi_pipeline(harmonize=True).named_steps)
    ['settle', 'features', 'harmonize', 'impute', 'decorrelate', 'scale', 'logistic']
    """
    steps = [
        *_feature_steps(spacing, IBSIExtractor(intensity_range=intensity_range), harmonize),
        ("impute", _imputer()),
        ("decorrelate", CorrelationFilter()),
        ("scale", StandardScaler()),
    ]
    logistic = LogisticRegression(C=0.1, class_weight="balanced", max_iter=2000)
    ends = [("logistic", logistic), ("ridge", TunedRidge()), ("cox", RidgeCox(alpha=100))]
    return model_for(outcome, *(Pipeline([*steps, last]) for last in ends))


def make_osteosarcoma_pipeline(features: str = "sym4") -> Pipeline:
    """Build the bone radiograph classifier of Hu et al. (2014).

    It crops to the largest rectangle in the mask, brings the images to one pixel size, extracts
    features, keeps those that differ between the classes, and fits an RBF support vector machine.

    Parameters
    ----------
    features : "sym4", "db4" or "glcm", default="sym4"
        The 12 detail energies of four wavelet levels, or five GLCM features at 256 levels averaged
        over 5 x 5 windows.

    Returns
    -------
    Pipeline

    See Also
    --------
    WaveletEnergyExtractor, GLCMExtractor, StatTestSelector : Its main steps.

    References
    ----------
    Hu, Xu, Guan, Tang and Liu, Texture feature extraction based on wavelet transform and gray-level
    co-occurrence matrices applied to osteosarcoma diagnosis, Bio-Medical Materials and Engineering
    24 (2014) 129, doi:10.3233/BME-130793.

    Examples
    --------
    >>> list(make_osteosarcoma_pipeline("db4").named_steps)
    ['crop', 'resample', 'features', 'impute', 'select', 'scale', 'svm']
    """
    check_option(features, "features", ("sym4", "db4", "glcm"))
    extractor: Extractor
    if features == "glcm":
        names = ("energy", "contrast", "correlation", "homogeneity", "entropy")
        extractor = GLCMExtractor(names, levels=256, intensity_range="8bit", window=5)
    else:
        extractor = WaveletEnergyExtractor(features, weighting="uniform", intensity_range="fit")
    return Pipeline(
        [
            ("crop", InscribedRectangleCropper()),
            ("resample", Resampler()),
            ("features", extractor),
            ("impute", _imputer()),
            ("select", StatTestSelector()),
            ("scale", StandardScaler()),
            ("svm", SVC()),
        ]
    )


def make_lung_density_pipeline(random_state: int | None = 0) -> Pipeline:
    """Build the lung lesion classifier of Hasnely et al. (2016).

    Images without a mask, which should be crops around the lesion, get one from Otsu's threshold.
    Six histogram and 20 GLCM features at 256 levels feed a perceptron with 14 hidden units.
    The levels of 8-bit images are their own values; others are binned over the training range.

    Parameters
    ----------
    random_state : int or None, default=0
        Seeds the perceptron.

    Returns
    -------
    Pipeline

    See Also
    --------
    OtsuROIMasker, HistogramStats, GLCMExtractor : Its main steps.

    References
    ----------
    Hasnely, Nugroho, Wibirama, Windarta and Choridah, Texture feature extraction for the lung
    lesion density classification on computed tomography scan image, Communications in Science and
    Technology 1 (2016) 27.

    Examples
    --------
    >>> list(make_lung_density_pipeline().named_steps)
    ['mask', 'features', 'impute', 'scale', 'mlp']
    """
    extractors = [
        ("histogram", HistogramStats(intensity_range="8bit")),
        ("glcm", GLCMExtractor(levels=256, intensity_range="8bit", aggregation="none")),
    ]
    return Pipeline(
        [
            ("mask", OtsuROIMasker(existing="keep")),
            ("features", FeatureUnion(extractors, verbose_feature_names_out=False)),
            ("impute", _imputer()),
            ("scale", StandardScaler()),
            ("mlp", MLPClassifier((14,), alpha=1, max_iter=2000, random_state=random_state)),
        ]
    )


def make_denoising_pipeline(sigma: float | None = None, grouping: str = "nearest") -> Pipeline:
    """Build the LPG-PCA denoiser of Fadaee et al., which repeats its cleanup until it settles.

    Parameters
    ----------
    sigma : float, optional
        Standard deviation of the noise; by default estimated for each image.
    grouping : "nearest" or "threshold", default="nearest"
        "threshold" is the rule in the paper's text. "nearest" is several times faster.

    Returns
    -------
    Pipeline

    See Also
    --------
    LPGPCADenoiser : Its one step.

    References
    ----------
    Fadaee, Shamsi, Saberkari and Sedaaghi, Computed tomography images de-noising using a novel two
    stage adaptive algorithm, Journal of Medical Signals and Sensors 5 (2015) 220.

    Zhang, Dong, Zhang and Shi, Two-stage image denoising by principal component analysis with local
    pixel grouping, Pattern Recognition 43 (2010) 1531.

    Examples
    --------
    >>> make_denoising_pipeline()["denoise"].method
    'paper'
    """
    return Pipeline([("denoise", LPGPCADenoiser(sigma, method="paper", grouping=grouping))])


def _imputer() -> MiddleImputer:
    return MiddleImputer(strategy="median", keep_empty_features=True)


def _reach(extractor: Extractor) -> float:
    """Return how far beyond the ROI an extractor reads, in an image of 1 mm voxels."""
    return float(np.max(extractor.reach(_ONE_VOXEL)))


def _feature_steps(
    spacing: _Spacing, extractor: Extractor, harmonize: bool
) -> list[tuple[str, BaseEstimator]]:
    """Return the steps from cases to a table. The settler keeps what the extractor reaches."""
    reach = _reach(extractor)
    # The multiscale filters reach a number of pixels, and IBSI's spheres a number of millimetres.
    margin, pixels = (0.0, reach) if isinstance(extractor, MultiscaleExtractor) else (reach, 0.0)
    return [
        ("settle", ImageSettler(spacing, margin=margin, margin_pixels=pixels)),
        ("features", CaseFeatures(extractor, passthrough=("site",) if harmonize else ())),
        *([("harmonize", ComBat(robust=True))] if harmonize else []),
    ]
