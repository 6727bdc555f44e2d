"""Extracting features from, or denoising, many files, where one bad case spares the rest."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch
from tqdm.auto import tqdm

from sktexture._parallel import attempt, map_images
from sktexture.datasets.folders import list_images
from sktexture.exceptions import SktextureError, StudyError
from sktexture.image import Array, Image
from sktexture.io import read_image, write_image
from sktexture.io.files import refuse_existing, whole_or_nothing
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.study.recipes import make_recipe
from sktexture.study.survey import Summary, summarise

_WRITTEN_AS = {
    ".jpg": ".png",
    ".jpeg": ".png",
    ".bmp": ".png",
    ".npz": ".npy",
    ".nhdr": ".nrrd",
    ".img": ".nii",
}


def extract_table(study: Bunch, recipe: str, n_jobs: int | None, verbose: bool) -> pd.DataFrame:
    """Return one row per case. A bad case has no features, and its reason under "error"."""
    images = study.images
    looks = map_images(
        partial(attempt, summarise), images, n_jobs=n_jobs, progress="Checking" if verbose else None
    )
    errors = {row: look for row, look in enumerate(looks) if not isinstance(look, Summary)}
    good = {row: look for row, look in enumerate(looks) if isinstance(look, Summary)}
    if not good:
        raise StudyError(f"No case can be used. The first, {study.ids[0]}: {errors[0]}")
    whole = make_recipe(recipe, list(good.values()))
    extractor = whole[: list(whole.named_steps).index("features") + 1]
    extractor.fit([images[row] for row in good])
    outcomes = map_images(
        partial(attempt, partial(_features_of, extractor)),
        [images[row] for row in good],
        n_jobs=n_jobs,
        progress="Extracting" if verbose else None,
    )
    names = extractor.get_feature_names_out()
    values = np.full((len(images), len(names)), np.nan)
    for row, outcome in zip(good, outcomes, strict=True):
        if isinstance(outcome, SktextureError):
            errors[row] = outcome
        else:
            values[row] = outcome
    columns = {
        "id": study.ids,
        "image": [image.path for image in images],
        "mask": [image.mask_path for image in images],
        "mask_label": [image.label for image in images],
        "label": study.target,
        "patient": study.groups,
        "error": [str(errors[row]) if row in errors else None for row in range(len(images))],
    }
    cases = pd.DataFrame(columns)
    unused = [name for name in ("mask_label", "label", "patient") if cases[name].isna().all()]
    return pd.concat([cases.drop(columns=unused), pd.DataFrame(values, columns=names)], axis=1)


def _features_of(extractor: Pipeline, image: Image) -> Array:
    return extractor.transform([image])[0]


def denoise_files(
    source: Path, target: Path, denoiser: LPGPCADenoiser, overwrite: bool, verbose: bool
) -> list[str]:
    """Denoise a file, a series or every image below a folder. Return the failures in a folder."""
    paths = list_images(source) if source.is_dir() else [source]
    if not paths:
        raise StudyError(f"{source} holds no images.")
    if paths == [source]:
        if source.is_file() and target.is_dir():
            target = _written_name(target / source.name)
        if target.exists() and source.exists() and target.samefile(source):
            raise FileExistsError(f"{target} is the input. Choose another name.")
        refuse_existing(target, overwrite)
        _denoise_file(source, target, denoiser, overwrite)
        return []
    failures = []
    with whole_or_nothing(target) as draft:
        draft.mkdir()
        for path in tqdm(paths, "Denoising", unit="image", disable=not verbose):
            name = draft / path.relative_to(source)
            try:
                _denoise_file(path, name if path.is_dir() else _written_name(name), denoiser, False)
            except (SktextureError, FileExistsError) as error:
                failures.append(str(error))
    return failures


def _written_name(path: Path) -> Path:
    suffix = path.suffix.lower()
    if suffix in _WRITTEN_AS:
        return path.with_suffix(_WRITTEN_AS[suffix])
    kept = suffix in (".png", ".tif", ".tiff", ".npy", ".nrrd", ".nii", ".gz", ".dcm")
    return path if kept else path.with_name(f"{path.name}.dcm")


def _denoise_file(source: Path, target: Path, denoiser: LPGPCADenoiser, overwrite: bool) -> None:
    image = read_image(source)
    pixels = denoiser.fit_transform([image])[0, 0].pixels
    if (
        target.suffix.lower() == ".png"
        and image.pixels.min() >= 0
        and np.ptp(image.pixels % 1) == 0
    ):
        depth = np.uint8 if image.pixels.dtype == np.uint8 else np.uint16
        pixels = pixels.round().clip(0, max(np.iinfo(depth).max, image.pixels.max()))
        pixels = pixels.astype(depth) if depth is np.uint8 else pixels
    elif image.pixels.dtype != np.float64:
        pixels = pixels.astype(np.float32)
    write_image(image.replace(pixels=pixels), target, overwrite=overwrite)
