"""The parts of docstrings that many estimators share."""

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
}


def documented(item: Documented) -> Documented:
    """Fill in each line such as ``%(running)s`` of a class's or a function's docstring."""
    item.__doc__ = item.__doc__ and re.sub(
        r"(?m)^( *)%\((\w+)\)s$",
        lambda line: textwrap.indent(_SHARED[line[2]].strip(), line[1]),
        item.__doc__,
    )
    return item
