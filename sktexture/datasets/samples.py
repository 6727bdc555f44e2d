"""Data that needs no download: a simulated cohort, and the head CT that pydicom ships."""

from importlib.metadata import distribution

import numpy as np
import pandas as pd
from scipy import ndimage

from sktexture.base.parameters import check_count
from sktexture.datasets.study import Study, make_study
from sktexture.image import Array, Image
from sktexture.io import read_image
from sktexture.schema import Schema


def load_head_ct() -> Image:
    """Read the real 512 x 512 head CT among pydicom's test files.

    Returns
    -------
    Image
        In Hounsfield units, with its spacing and no mask.

    See Also
    --------
    read_image, simulate_study

    Examples
    --------
    >>> load_head_ct().hounsfield
    True
    """
    path = distribution("pydicom").locate_file("pydicom/data/test_files/J2K_pixelrep_mismatch.dcm")
    return read_image(str(path)).replace(name="pydicom's head CT")


def simulate_study(
    n_patients: int = 40,
    *,
    images_per_patient: int = 2,
    size: int = 64,
    effect: float = 1.0,
    random_state: int | None = 0,
) -> Study:
    """Simulate round lesions whose classes differ in texture, not in size or brightness.

    A lesion is smoothed Gaussian noise on a dark background. Its grain and contrast are drawn per
    patient, and are larger on average in the class "grainy" than in "fine". A patient's images
    are near-copies, so folds must be split by patient.

    Parameters
    ----------
    n_patients : int, default=40
        At least 2. They alternate between the classes.
    images_per_patient : int, default=2
        They share a lesion, and differ in their noise.
    size : int, default=64
        Side of each 8-bit image, from 16 to 4096 pixels of 0.7 mm.
    effect : float, default=1.0
        Scales the difference between the classes. At 0 the labels mean nothing.
    random_state : int or None, default=0
        The seed. None gives another cohort each time.

    Returns
    -------
    Study

    See Also
    --------
    load_study, load_head_ct, evaluate

    Examples
    --------
    >>> study = simulate_study(4)
    >>> len(study.images), len(set(study.groups))
    (8, 4)
    """
    check_count(n_patients, "n_patients", 2)
    check_count(images_per_patient, "images_per_patient")
    check_count(size, "size", 16, 4096)
    rng = np.random.default_rng(random_state)
    images, rows = [], []
    for patient in range(n_patients):
        label = ("fine", "grainy")[patient % 2]
        lesion, mask = _lesion(rng, size, effect * (patient % 2))
        for view in range(images_per_patient):
            pixels = (lesion + rng.normal(0, 3, lesion.shape)).round().clip(0, 255)
            name = f"simulated-{patient:03}-{view}"
            images.append(Image(pixels.astype(np.uint8), mask, (0.7, 0.7), name=name))
            rows.append({"id": name, "label": label, "patient": f"simulated-{patient:03}"})
    frame = pd.DataFrame(rows)
    return make_study({"image": images}, frame, frame, Schema())


def _lesion(rng: np.random.Generator, size: int, coarseness: float) -> tuple[Array, Array]:
    grain, contrast = np.array([0.9, 12]) * np.exp(rng.normal(0.3 * coarseness, 0.17, 2))
    texture = ndimage.gaussian_filter(rng.normal(size=(size, size)), grain)
    rows, columns = np.indices((size, size)) / size - 0.5
    radii = rng.uniform(0.28, 0.42, 2)
    mask = np.hypot(rows / radii[0], columns / radii[1]) < 1
    return np.where(mask, rng.normal(150, 10) + contrast * texture / texture.std(), 40), mask
