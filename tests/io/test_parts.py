"""Reading only what lies around the ROI gives what reading everything gives."""

import gzip
import tracemalloc

import nibabel
import numpy as np
import pandas as pd
import pydicom
import pytest
from dicom_files import AXIAL, series
from hypothesis import given
from hypothesis import strategies as st

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import ReadError
from sktexture.execution.config import Run
from sktexture.execution.parts import load_part
from sktexture.image.parts import box_near_roi, cut_out
from sktexture.io import FileImage, ImageSource
from sktexture.io.dicom import frames
from sktexture.kernels.filters.resampling import resample, resampling_reach

SHAPE, LESION = (40, 48, 56), np.s_[22:26, 12:18, 30:37]
SAGITTAL, UPSIDE_DOWN = [0, 1, 0, 0, 0, -1], [-1, 0, 0, 0, -1, 0]
EXTRACTORS = [
    skt.IBSIExtractor(),
    skt.MultiscaleExtractor((1,)),
    skt.LBPExtractor((1,)),
    skt.GLCMExtractor(),
    skt.WaveletEnergyExtractor("haar", n_levels=1),
    skt.FilteredFeatures([skt.LoGFilter(3), skt.MeanFilter(3)], skt.HistogramStats()),
]


def noise(seed=0):
    return np.random.default_rng(seed).integers(900, 1200, SHAPE).astype(np.int16)


def case(folder, stored=None, orientation=AXIAL, **attributes):
    """Write a series and a mask, and return them as an image on disk."""
    stored = noise() if stored is None else stored
    places = np.outer(np.arange(len(stored)) * 2.5, np.cross(orientation[:3], orientation[3:]))
    attributes = {"RescaleSlope": 1, "RescaleIntercept": -1024} | attributes
    series(folder / "ct", stored, places, orientation, **attributes)
    whole = skt.read_image(folder / "ct")
    mask = np.zeros(whole.pixels.shape, bool)
    mask[LESION] = True
    skt.write_mask(whole.replace(mask=mask), folder / "mask.nii.gz")
    return FileImage(ImageSource.of(folder / "ct", folder / "mask.nii.gz"))


@pytest.fixture
def decoded(monkeypatch):
    calls, decode = [], frames.decode
    monkeypatch.setattr(frames, "decode", lambda dataset: calls.append(1) or decode(dataset))
    return calls


def assert_same_features(image, extractors=EXTRACTORS):
    for extractor in extractors:
        np.testing.assert_array_equal(
            extractor.fit_transform([image]), extractor.fit_transform([image.load()])
        )


@pytest.mark.parametrize("orientation", [AXIAL, SAGITTAL, UPSIDE_DOWN])
def test_features_are_those_of_the_whole_series(orientation, tmp_path):
    image = case(tmp_path, orientation=orientation)
    part, whole = image.load_near(lambda _: [1, 2, 3]), image.load()
    assert part.pixels.shape == (6, 10, 13)
    np.testing.assert_array_equal(part.pixels, whole.pixels[21:27, 10:20, 27:40])
    assert part.geometry == whole.crop(np.s_[21:27, 10:20, 27:40]).geometry
    assert_same_features(image)


@pytest.mark.parametrize("declared", [{}, {"PixelPaddingValue": -2000}])
def test_padding_beside_the_roi_is_still_left_out(declared, tmp_path):
    stored = noise()
    stored[:, :11] = stored[:, -2:] = -2000
    image = case(tmp_path, stored, **declared)
    assert image.load().padding.any()
    assert_same_features(image)


def test_noise_below_air_is_not_taken_for_padding(tmp_path):
    stored = noise() - 1000
    stored[:, :2] = stored[:, -2:] = -2000
    part = case(tmp_path, stored).load_near(lambda _: 1)
    assert part.pixels.min() < -1024
    assert part.cut_away == ((21, 13), (11, 29), (29, 18))


def test_a_scaled_and_flipped_nifti_file(tmp_path):
    mask = np.zeros(SHAPE, np.uint8)
    mask[LESION] = 1
    scan = nibabel.Nifti1Image((noise() % 256).astype(np.uint8), np.diag([2, -2, -3, 1]))
    scan.header.set_slope_inter(0.3, -1000)
    nibabel.save(scan, tmp_path / "ct.nii.gz")
    nibabel.save(nibabel.Nifti1Image(mask, scan.affine), tmp_path / "mask.nii.gz")
    image = FileImage(ImageSource.of(tmp_path / "ct.nii.gz", tmp_path / "mask.nii.gz"))
    part = image.load_near(lambda _: 0)
    theirs = nibabel.load(tmp_path / "ct.nii.gz").get_fdata()[LESION]
    np.testing.assert_allclose(np.sort(part.pixels, None), np.sort(theirs, None))
    assert part.hounsfield is None
    assert_same_features(image)


def test_only_the_slices_in_reach_are_decoded_and_once(tmp_path, decoded):
    image = case(tmp_path)
    decoded.clear()
    skt.IBSIExtractor().fit_transform([image])
    assert len(decoded) == 4 + 2 * 3  # a sphere of 6.2 mm, in slices of 2.5


def test_a_users_extractor_gets_the_whole_image(tmp_path):
    class Size(skt.Extractor):
        def extract(self, image):
            return [image.pixels.size]

    for step in (Size(), skt.CaseFeatures(Size())):
        image = case(tmp_path / type(step).__name__)
        assert np.asarray(step.fit_transform([image])).item() == np.prod(SHAPE)


@pytest.mark.parametrize("options", [[], ["--resample", "1.7"]])
@pytest.mark.parametrize("recipe", ["ibsi", "auto"])
def test_the_command_extracts_from_a_part(recipe, options, tmp_path, decoded):
    whole = case(tmp_path).load()
    (tmp_path / "cases.csv").write_text("path,mask\nct,mask.nii.gz\n")
    decoded.clear()
    out = tmp_path / "out.csv"
    main(["extract", str(tmp_path / "cases.csv"), "--recipe", recipe, "-o", str(out), *options])
    assert len(decoded) < SHAPE[0]
    make = skt.make_ibsi_pipeline if recipe == "ibsi" else skt.make_texture_pipeline
    expected = make(spacing=1.7 if options else None)[:2].fit_transform([whole])
    np.testing.assert_allclose(pd.read_csv(out)[expected.columns], expected, rtol=1e-12)


@given(st.tuples(*[st.floats(0.3, 6)] * 3), st.floats(0, 9), st.integers(0, 2), st.integers(0, 15))
def test_a_part_is_resampled_on_the_grid_of_its_whole(spacing, margin, axis, corner):
    mask = np.zeros(SHAPE, bool)
    mask[corner : corner + 9, 20:29, 2 * corner + 17 :] = True
    geometry = skt.Geometry((0, 0, 0), ((0, 0, 1), (0, 1, 0), (1, 0, 0)))
    whole = skt.Image(noise(), mask, (2, 1.3, 0.7), slice_axis=axis, geometry=geometry)
    part = cut_out(whole, box_near_roi(whole, resampling_reach(whole, spacing, margin)))
    found, expected = (resample(image, spacing, 1, margin) for image in (part, whole))
    np.testing.assert_array_equal(found.pixels, expected.pixels)
    np.testing.assert_array_equal(found.mask, expected.mask)
    np.testing.assert_allclose(found.geometry.origin, expected.geometry.origin, atol=1e-9)


def test_a_study_of_large_scans_reads_each_once(tmp_path, monkeypatch):
    monkeypatch.setattr("sktexture.execution.parts._MOST_PIXELS", 100_000)  # so these are large
    monkeypatch.setattr("sktexture.execution.parts._KEPT_PIXELS", 8)
    mask, images = np.zeros(SHAPE, bool), []
    mask[LESION] = True
    for k in range(8):
        image = skt.Image(noise(k), mask, (3, 2 + k / 10, 2 + k / 10))
        skt.write_image(image, tmp_path / f"{k}.nii")
        skt.write_mask(image, tmp_path / f"m{k}.nii")
        images.append(FileImage(ImageSource.of(tmp_path / f"{k}.nii", tmp_path / f"m{k}.nii")))
    loaded, reads, read = [image.load() for image in images], [], ImageSource.read
    monkeypatch.setattr(ImageSource, "read", lambda own, *a: reads.append(own) or read(own, *a))
    y, model = np.arange(8) % 2, skt.make_ibsi_pipeline()
    found, expected = (skt.evaluate(model, X, y, np.arange(8), cv=2) for X in (images, loaded))
    assert len(reads) == 8
    np.testing.assert_array_equal(found.predictions.score, expected.predictions.score)


@pytest.mark.parametrize("damage", ["cut", "short pixels", "no slope", "moved"])
def test_a_damaged_slice_far_from_the_roi_is_noticed(damage, tmp_path):
    image, file = case(tmp_path), tmp_path / "ct" / "3"
    dataset = pydicom.dcmread(file)
    if damage == "short pixels":
        dataset.PixelData = dataset.PixelData[:-100]
    dataset.RescaleSlope = int(damage != "no slope")
    dataset.ImagePositionPatient[2] += damage == "moved"
    dataset.save_as(file)
    if damage == "cut":
        file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(ReadError, match="truncated|RescaleSlope|gap between"):
        skt.IBSIExtractor().fit_transform([image])


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
@pytest.mark.parametrize(
    "change", [{"BitsStored": 40}, {"PixelRepresentation": None}, {"PixelData": bytes(4 * 48 * 56)}]
)
def test_a_far_slice_that_cannot_be_decoded_is_noticed(change, tmp_path):
    image, file = case(tmp_path), tmp_path / "ct" / "3"
    dataset = pydicom.dcmread(file)
    dataset.update(change)
    dataset.save_as(file)
    with pytest.raises(ReadError, match="ct: 3: it is truncated, damaged"):
        image.load_near(lambda _: 1)


def test_each_slice_keeps_its_own_scale_and_sign(tmp_path):
    image = case(tmp_path)
    for name, changes in [("23", {"RescaleSlope": 2}), ("24", {"RescaleIntercept": 0.5})]:
        dataset = pydicom.dcmread(tmp_path / "ct" / name)
        dataset.update(changes)
        dataset.save_as(tmp_path / "ct" / name)
    expected = noise() - 1024.0
    expected[23], expected[24] = 2 * noise()[23] - 1024, noise()[24] + 0.5
    np.testing.assert_array_equal(image.load().pixels, expected)
    np.testing.assert_array_equal(image.load_near(lambda _: 0).pixels, expected[LESION])


def test_the_checksum_is_tested_after_the_volumes_that_are_not_read(tmp_path):
    film = nibabel.Nifti1Image(np.stack([noise()] * 30, axis=-1), np.eye(4))
    packed = bytearray(gzip.compress(film.to_bytes(), 0))
    packed[1000] ^= 1
    (tmp_path / "film.nii.gz").write_bytes(packed)
    with pytest.raises(ReadError, match="damaged"):
        skt.read_image(tmp_path / "film.nii.gz", volume=0)


def test_memory_is_that_of_the_part(tmp_path):
    stored = np.tile(noise(), (1, 5, 5))
    series(tmp_path / "ct", stored, np.arange(40))
    mask = np.zeros(stored.shape, bool)
    mask[LESION] = True
    skt.write_mask(skt.read_image(tmp_path / "ct").replace(mask=mask), tmp_path / "mask.nii")
    image = FileImage(ImageSource.of(tmp_path / "ct", tmp_path / "mask.nii"))
    tracemalloc.start()
    image.load_near(lambda _: 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * stored.size  # the mask twice, and not 4 bytes for each pixel


def test_gaps_are_filled_from_beyond_the_reach(tmp_path):
    image, pixels = case(tmp_path).load(), noise().astype(np.float32)
    pixels[:, :, 37:39] = np.nan
    skt.write_image(image.replace(pixels=pixels), tmp_path / "gaps.nii")
    on_disk = FileImage(ImageSource.of(tmp_path / "gaps.nii", tmp_path / "mask.nii.gz"))
    assert on_disk.load_near(lambda _: 2).cut_away is None
    assert_same_features(on_disk)


def test_a_kept_part_serves_only_steps_that_it_holds(tmp_path):
    image, run = case(tmp_path), Run("a kept part", None)
    reaches = [lambda _: 2, lambda _: 1, lambda _: 3, None]
    shapes = [load_part(image, reach, run, None).pixels.shape for reach in reaches]
    assert shapes == [(8, 10, 11), (8, 10, 11), (10, 12, 13), SHAPE]
