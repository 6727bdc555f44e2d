"""The parts of docstrings that several estimators or functions share."""

import re
import textwrap
from typing import TypeVar

Documented = TypeVar("Documented")

_SHARED = {
    "running": """
n_jobs : int, optional
    Number of images worked on at once. -1 uses all cores.
memory : path or joblib.Memory, optional
    Cache the result for each image there.
verbose : bool, default=False
    Show a progress bar.
""",
    "binning": """
levels : int, default=32
    Number of grey levels.
bin_width : float, optional
    Width of a grey level, counted from the range's low end. It overrides `levels`.
intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
    The range that is binned: each ROI's own, that of the training ROIs, or a given one.
""",
    "undirected_aggregation": """
aggregation : str, optional
    "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg" or "3D_comb". "2D" averages the
    features of the slices, "2_5D" adds up their matrices, and "3D" also links the slices.
    This family has no directions, so "avg" and "comb" are the same.
    By default "3D_avg" if most training images are volumes, else "2D_avg".
""",
    "border": """
border : "mirror", "nearest", "periodic" or "zero", default="mirror"
    What lies beyond the image's edge.
""",
    "recipe": """
spacing : "auto", "median", float, sequence of float or None, default="auto"
    The pixel size that `ImageSettler` brings all images to. None resamples nothing.
intensity_range : "roi", "fit" or (low, high), default="roi"
    The range that is binned: each ROI's own, which suits CT, MR and 8-bit images alike; that
    of the training ROIs; or a given one.
harmonize : bool, default=False
    Remove the differences between sites with a robust `ComBat`. X needs the column "site".
outcome : "classes", "value" or "survival", default="classes"
    What is predicted.
""",
    "cache_version": """
cache_version : str or int, optional
    Lets `memory` keep the results between runs. Change it whenever `function`, or anything that
    it calls or reads, changes. Without it, they are kept only within one `evaluate`.
""",
    "clinical": """
clinical : list of str or of int, boolean mask, or callable, optional
    The clinical columns, as in `ColumnTransformer`. By default those that `CaseFeatures` names
    ``clinical__...``. A table without names, as after a scaler, needs their positions.
""",
    "cases": """
X : Study, or sequence of Image, array or path, or a frame with such columns
    A study also gives `y`, `groups`, `sites` and `ids`. A table of features works too, without
    the controls and checks that need images.
y : array of shape (n_cases,)
    Two or more classes for a classifier, numbers for a regressor, or a structured array of
    (event, time) for a model whose `predict` gives a risk.
groups : array of shape (n_cases,), optional
    Each case's patient. Without it, cases are taken to be of different patients, unless their
    DICOM headers say otherwise.
""",
    "design": """
sites : array of shape (n_cases,), optional
    Each case's hospital or scanner.
cv : int, "site" or splitter, default=5
    "site" leaves out each site in turn. A splitter must test every case once per repeat.
n_repeats : int, default=1
    Deal the folds this often. The estimate then depends less on the luck of one split.
per_patient : bool, default=False
    Average the scores of each patient's cases, and count patients in place of cases.
pos_label : label, optional
    The positive class; by default the last in sorted order, passing over names such as
    "normal" and "-ve".
test : study, (X, y) or (X, y, groups), optional
    An external test set, scored by the model fitted on all of X. Overlap with X is refused.
horizon : float, optional
    For survival, a time at which each case gets its chance of being free of the event.
baseline : bool, default=True
    Run the controls, and compare with the strongest.
n_permutations : int, default=0
    Repeat the evaluation this often with y shuffled between the patients of a site. With
    :math:`b` of :math:`n` results at least as high, :math:`p = (b + 1) / (n + 1)`.
ids : array of shape (n_cases,), optional
    Names for the cases; by default those of the images.
random_state : int, default=0
n_jobs : int, optional
    Number of cores: threads over the images, and processes over the folds if those are slow.
memory : "auto", path, joblib.Memory or None, default="auto"
    The cache for the steps that have none of their own. "auto" makes a private, temporary one
    if the images are on disk or a step is costly, and removes it afterwards. Without a cache,
    each process keeps the features in its memory.
verbose : bool, default=False
    Show progress bars.
""",
    "signature": """
n_features : int, default=10
    The most features to choose. The `clinical` columns come on top, and are all kept.
teacher : estimator, optional
    The model to imitate; by default that of `make_table_pipeline`.
""",
    "ibsi_family": """
See Also
--------
IBSIExtractor : Several families at once.

References
----------
Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.
""",
    "ivh_levels": """
ivh_levels : int, optional
    Number of bins between the ROI's extremes. By default each whole number is a bin if most
    training ROIs hold whole numbers, as in CT. Other images get 1000 levels, and so do those
    whose file states arbitrary units, such as MR.
""",
    "ibsi_filters": """
References
----------
Depeursinge et al., Standardised convolutional filtering for radiomics, arXiv:2006.05470.
""",
}


def documented(item: Documented) -> Documented:
    """Fill in each line such as ``%(running)s`` of a class's or a function's docstring."""
    item.__doc__ = item.__doc__ and re.sub(
        r"(?m)^( *)%\((\w+)\)s$",
        lambda line: textwrap.indent(_SHARED[line[2]].strip(), line[1]),
        item.__doc__,
    )
    return item
