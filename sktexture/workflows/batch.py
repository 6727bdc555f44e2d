"""Extracting features from, or denoising, many files, where one bad case spares the rest."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.utils import Bunch
from tqdm.auto import tqdm

from sktexture.core.cache import default_memory
from sktexture.core.parallel import attempt, map_images
from sktexture.core.steps import ImageStep
from sktexture.datasets.folders import list_images
from sktexture.evaluation.survey import cached_summarise
from sktexture.exceptions import SktextureError, StudyError, reason_of
from sktexture.image import Image
from sktexture.io import read_image, write_image
from sktexture.io.files import refuse_existing, whole_or_nothing
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.workflows.recipes import make_recipe

_WRITTEN_AS = {
    ".jpg": ".png",
    ".jpeg": ".png",
    ".bmp": ".png",
    ".npz": ".npy",
    ".nhdr": ".nrrd",
    ".img": ".nii",
}


def extract_table(
    study: Bunch, recipe: str, n_jobs: int | None, memory: Any, verbose: bool
) -> pd.DataFrame:
    """Return one row per case. A bad case has no features, and its reason under "error"."""
    images, errors = study.images, dict[int, SktextureError]()

    def each(
        function: Callable[[Image], Any], cases: dict[int, Image], label: str
    ) -> dict[int, Any]:
        """Return the results by row, and set the failures aside."""
        outcomes = map_images(
            partial(attempt, function),
            list(cases.values()),
            n_jobs=n_jobs,
            progress=label if verbose else None,
        )
        errors.update(
            (row, o)
            for row, o in zip(cases, outcomes, strict=True)
            if isinstance(o, SktextureError)
        )
        if len(errors) == len(images):
            raise StudyError(f"No case can be used. The first, {study.ids[0]}: {errors[0]}")
        return {row: o for row, o in zip(cases, outcomes, strict=True) if row not in errors}

    with default_memory(memory):
        summaries = each(cached_summarise(), dict(enumerate(images)), "Checking")
        pipeline = make_recipe(recipe, list(summaries.values()))
        results: dict[int, Any] = {row: images[row] for row in summaries}
        for name, step in pipeline.steps[: list(pipeline.named_steps).index("features") + 1]:
            for part in [own for _, own in getattr(step, "transformer_list", [(name, step)])]:
                part.set_params(n_jobs=n_jobs, memory=memory)
            step.fit(list(results.values()))
            results = each(partial(_transform_one, step), results, name)
    names = pipeline["features"].get_feature_names_out()
    values = np.full((len(images), len(names)), np.nan)
    values[list(results)] = list(results.values())
    columns = {
        "id": study.ids,
        "image": [image.files.path for image in images],
        "mask": [image.files.mask for image in images],
        "mask_label": [image.files.label for image in images],
        "label": study.target,
        "patient": study.groups,
        "error": [str(errors[row]) if row in errors else None for row in range(len(images))],
    }
    cases = pd.DataFrame(columns)
    unused = [name for name in ("mask_label", "label", "patient") if cases[name].isna().all()]
    return pd.concat([cases.drop(columns=unused), pd.DataFrame(values, columns=names)], axis=1)


def _transform_one(step: Any, image: Image) -> Any:
    with parallel_config(backend="sequential"):  # a FeatureUnion would spread its parts again
        result = step.transform([image])[0]
    return result[0] if isinstance(step, ImageStep) else result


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
                failures.append(f"{path}: {reason_of(error, path)}")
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
    if target.suffix.lower() == ".png":
        # Whole numbers stay whole. What PNG cannot hold is left for the writer to refuse.
        depth = np.uint8 if image.pixels.dtype == np.uint8 else np.uint16
        top = np.iinfo(depth).max
        if np.array_equal(image.pixels, np.round(image.pixels * 1.0).clip(0, top)):
            pixels = pixels.round().clip(0, top).astype(depth)
    elif image.pixels.dtype != np.float64:
        pixels = pixels.astype(np.float32)
    write_image(image.replace(pixels=pixels), target, overwrite=overwrite)
