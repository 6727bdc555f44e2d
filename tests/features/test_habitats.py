"""Habitats, against planted ones."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import StudyWarning


def lesion(rng, core=0.5, shape=(56, 56), core_sigma=1.5):
    """The core has the rim's mean and spread, but a coarser grain."""
    radii = np.linalg.norm((np.indices(shape).T - np.subtract(shape, 1) / 2) / shape, axis=-1).T * 2
    fine, coarse = (
        rng.normal(size=shape),
        ndimage.gaussian_filter(rng.normal(size=shape), core_sigma),
    )
    return skt.Image(
        100 + 20 * np.where(radii < core, coarse / coarse.std(), fine), radii < 0.95, 1
    ), radii < core


@pytest.mark.parametrize("shape", [(56, 56), (32, 32, 32)])
def test_habitats_find_a_core_that_differs_only_in_texture(shape, rng):
    extractor = skt.HabitatExtractor(2).fit(
        [lesion(rng, core, shape)[0] for core in (0.5, 0.6, 0.7)]
    )
    image, core = lesion(rng, 0.6, shape)
    labels = extractor.habitats(image).pixels
    assert np.mean((labels == 1)[image.mask] == core[image.mask]) > 0.9
    assert not labels[~image.mask].any()
    assert extractor.describe().roughness.is_monotonic_increasing


def test_the_features_of_habitats_by_hand():
    pixels = np.zeros((10, 12))
    pixels[2:4, 2:5] = pixels[7, 8] = 900
    image = skt.Image(pixels, hounsfield=True)
    extractor = skt.HabitatExtractor(2, sigma=0.1).set_output(transform="pandas").fit([image])
    extractor.centres_[:] = [[0, 0, 0], [900 / extractor.scales_["image"], 0, 0]]
    row, flat = extractor.transform([image, image.replace(pixels=pixels * 0 + 5)]).to_numpy()
    entropy = -(np.log2([7 / 120, 113 / 120]) @ [7 / 120, 113 / 120])
    assert_allclose(row, [113 / 120, 7 / 120, 0, 900, 1, 2, 1, 6 / 7, 1, 0, 14 / 218, entropy])
    assert_allclose(flat, [1, 0, 5, 5, 1, 0, 1, 0, 1, 0, 0, 0])


def test_a_case_depends_on_the_training_cases_alone_and_the_file_holds_only_centres(rng, tmp_path):
    images = [lesion(rng, core)[0] for core in np.linspace(0.3, 0.8, 6)]
    extractor = skt.HabitatExtractor().fit(images[:4])
    loaded = skt.load_model(skt.save_model(extractor, tmp_path / "m.skops"))
    assert_array_equal(loaded.transform(images[5:]), extractor.transform(images)[5:])
    assert max(np.size(value) for value in vars(loaded).values()) == 9


def test_aligned_images_define_habitats_together(rng):
    def case():
        left, top = np.indices((24, 24))[::-1] < 12
        return {
            "t1": skt.Image(rng.normal(50 * left, 1)),
            "t2": skt.Image(rng.normal(50 * top, 1)),
            "other": skt.Image(rng.random((9, 9))),
        }

    frame = pd.DataFrame([case() for _ in range(3)])
    with pytest.warns(StudyWarning, match="leave out.*other"):
        extractor = skt.HabitatExtractor(9, sigma=0.5).fit(frame)
    labels = extractor.habitats(frame.iloc[[0]]).pixels
    assert len({labels[corner] for corner in itertools.product((4, 19), repeat=2)}) == 4
    frame.loc[0, "t2"] = None
    rows = pd.DataFrame(extractor.transform(frame), columns=extractor.get_feature_names_out())
    assert rows.isna().sum(axis=1).tolist() == [9, 0, 0]


def test_a_study_with_habitats_shows_them(tmp_path, rng):
    for k in range(12):
        image, _ = lesion(rng, 0.4 + 0.3 * (k % 2), (32, 32))
        skt.write_image(image, tmp_path / f"{k}.nrrd")
        skt.write_mask(image, tmp_path / f"{k}m.nrrd")
    files = {"path": [f"{k}.nrrd" for k in range(12)], "mask": [f"{k}m.nrrd" for k in range(12)]}
    pd.DataFrame(files).assign(label=list("ab") * 6, patient=range(12)).to_csv(
        tmp_path / "t.csv", index=False
    )
    options = ["--habitats", "2", "--folds", "2", "-q", "-o", str(tmp_path / "out")]
    assert main(["study", str(tmp_path / "t.csv"), *options]) == 0
    page, features = (
        (tmp_path / "out/report.html").read_text(),
        pd.read_csv(tmp_path / "out/features.csv"),
    )
    assert (page.count('alt="Habitats"'), "could not be made" in page) == (2, False)
    assert features.habitat_1_share[1::2].min() > features.habitat_1_share[::2].max()
