import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers import ball
from hypothesis import given
from hypothesis import strategies as st

import sktexture as skt
from sktexture.exceptions import ImageError, StudyError, UnitError
from sktexture.io import ImageSource


def scan(spacing=1.0, shape=(16, 16), level=60, dtype="i2", mask=False, **fields):
    pixels = np.random.default_rng(0).normal(level, 10, shape).astype(dtype)
    return skt.Image(pixels, ball(*shape) if mask else None, spacing, **fields)


def with_air(image):
    pixels = image.pixels.copy()
    pixels[:2] = -1000
    return image.replace(pixels=pixels)


def chosen(images, spacing="auto"):
    return skt.ImageSettler(spacing).fit(images).settled_["image"]["spacing"]


@pytest.mark.parametrize(
    ("usual", "odd", "error", "words"),
    [
        (scan(), scan(None), ImageError, "No pixel spacing"),
        (scan(None), scan(), ImageError, "A pixel spacing"),
        (scan(), scan(100), ImageError, "far from the usual 1 x 1 mm"),
        (scan(0.7), scan(0.07), ImageError, "far from the usual"),
        (scan(shape=(4, 8, 8)), scan(), ImageError, "2-D, where"),
        (scan(), scan(shape=(4, 8, 8)), ImageError, "is for 2-D"),
        (scan(mask=True), scan(), ImageError, "No mask"),
        (scan(), scan(mask=True), ImageError, "A mask"),
        (scan(level=9000, dtype="u2"), scan(dtype="u1"), UnitError, "8-bit, where"),
        (scan(dtype="u1"), scan(level=9000, dtype="u2"), UnitError, "for 8-bit"),
        (scan(dtype="u1"), scan().replace(pixels=scan().pixels / 255), UnitError, "for 8-bit"),
        (scan(hounsfield=True), scan(hounsfield=False), UnitError, "Not in Hounsfield"),
        (scan(hounsfield=False), with_air(scan()), UnitError, "In Hounsfield"),
        (with_air(scan()), scan(level=1084), UnitError, "too bright"),
        (scan(modality="MR"), scan(modality="PT"), UnitError, "Modality PT"),
    ],
)
def test_an_odd_case_is_named_in_training_and_later(usual, odd, error, words):
    odd, named = odd.replace(name="odd"), rf"{words}.*: image 0 \(odd\)\. [A-Z]"
    with pytest.raises(error, match=named):
        skt.ImageSettler().fit([odd, *[usual] * 19])
    with pytest.raises(error, match=named):
        skt.ImageSettler().fit([usual] * 3).transform([odd])


def test_all_faults_are_named_at_once():
    odd = [scan(None, name="a"), scan(50, name="b"), scan(mask=True, name="c"), scan(50, name="d")]
    with pytest.raises(ImageError, match=r"(?s)\(a\).*\(b\), image 3 \(d\).*\(c\)"):
        skt.ImageSettler().fit(odd + [scan()] * 6)


def one_dark_voxel(image):
    pixels = image.pixels.copy()
    pixels[0, 0] = -600
    return image.replace(pixels=pixels)


@pytest.mark.parametrize(
    "images",
    [
        [scan(size) for size in (0.04, 0.04, 0.04, 0.14)],
        [scan((thickness, 0.7, 0.7), (6, 8, 8)) for thickness in (0.5, 0.5, 0.5, 5)],
        [scan((thickness, 0.7, 0.7), (6, 8, 8)) for thickness in (5, 5, 5, 0.5)],
        [scan(level=gain, hounsfield=False) for gain in (100, 400, 900, 20000)],
        [scan(), scan(), scan(), scan(dtype="f4")],
        [scan(dtype="u1")] * 3 + [scan(dtype="f4")],
        [with_air(scan())] * 3 + [scan(level=300)],
        [scan()] * 3 + [with_air(scan())],
        [scan(hounsfield=False)] * 3 + [one_dark_voxel(scan())],
        [scan(modality="DX")] * 3 + [scan(modality="CR"), scan(modality="OT"), scan()],
    ],
)
def test_ordinary_variation_is_accepted(images):
    assert len(skt.ImageSettler().fit_transform(images)) == len(images)
    assert len(skt.ImageSettler().fit(images[:3]).transform(images)) == len(images)


@pytest.mark.parametrize(
    ("spacings", "expected"),
    [
        ([0.84, 0.842, 0.84, 0.6], (0.84, 0.84)),
        ([0.6, 0.76, 0.8, 0.9], (0.7, 0.7)),
        ([(0.5, 2)] * 2, (1, 1)),
        ([(2.5, 0.7, 0.7)] * 2, (1, 1, 1)),
        ([(5, 0.47, 0.47), (0.47, 0.47, 4), (6, 0.9, 0.9)], (0.47, 0.47)),
        ([None, None], None),
    ],
)
def test_the_choice_of_spacing(spacings, expected):
    shape = (6, 6, 6) if np.size(spacings[0]) == 3 else (6, 6)
    assert chosen([scan(spacing, shape) for spacing in spacings]) == expected


def test_folds_agree_on_the_spacing(rng):
    images = [scan(size, (4, 4)) for size in rng.uniform(0.55, 0.9, 40)]
    assert {chosen(images[k:] + images[: max(k - 8, 0)]) for k in range(0, 41, 8)} == {(0.7, 0.7)}


@given(st.lists(st.floats(0.3, 2), min_size=1, max_size=5))
def test_all_leave_at_one_size_whatever_their_order(sizes):
    images = [scan(size, (6, 6)) for size in sizes]
    for image in skt.ImageSettler().fit_transform(images)[:, 0]:
        assert image.spacing == pytest.approx(chosen(images[::-1]), rel=0.0101)


def test_thick_slices_stay_where_they_are():
    settler = skt.ImageSettler().fit([scan((5, 0.5, 0.5), (4, 8, 8))])
    sagittal = settler.transform([scan((1, 1, 4), (8, 8, 3))])[0, 0]
    assert (sagittal.spacing, sagittal.pixels.shape) == ((0.5, 0.5, 4), (16, 16, 3))
    assert settler.settings()["Spacing"].startswith("0.5 x 0.5 mm within the slices")


@pytest.mark.parametrize("spacing", ["median", 0.8, (0.6, 0.9), (2, 0.6, 0.9)])
def test_a_stated_spacing_is_the_resamplers(spacing):
    images = [scan(own, (8, 8, 8), mask=True) for own in [(3, 1, 1), (2, 1, 0.8), (0.7, 0.7, 4)]]
    ours, theirs = (
        step(spacing, margin=1).fit_transform(images)[:, 0]
        for step in (skt.ImageSettler, skt.Resampler)
    )
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(own.pixels[own.roi], other.pixels[other.roi])
        assert own.spacing == other.spacing


def test_new_cases_are_resampled_though_training_was_not():
    settler, training = skt.ImageSettler(), [scan(), scan(1.004)]
    assert list(settler.fit_transform(training)[:, 0]) == training
    assert settler.transform([scan(0.5)])[0, 0].pixels.shape == (8, 8)
    mixed = [scan(0.5), scan(None), scan(2)]
    assert list(skt.ImageSettler(None).fit_transform(mixed)[:, 0]) == mixed


def test_each_column_is_settled_by_itself():
    ct, mr = with_air(scan(name="secret")), scan(2, level=900, mask=True, modality="MR")
    X = pd.DataFrame({"age": [1, 2, 3], "ct": [ct, ct, None], "mr": [None, mr, mr]}, list("abc"))
    settler = skt.ImageSettler()
    pd.testing.assert_frame_equal(settler.fit_transform(X), X)
    pd.testing.assert_frame_equal(settler.transform(X.iloc[:, ::-1].assign(extra=0)), X)
    said = settler.settings()
    assert (said["Unit (ct)"], said["Spacing (mr)"]) == ("Hounsfield units", "2 x 2 mm")
    assert b"secret" not in pickle.dumps(settler)
    with pytest.raises(ImageError, match="No mask.*image 2 of 'mr'"):
        settler.transform(X.assign(mr=[None, mr, mr.replace(mask=None)]))
    with pytest.raises(ImageError, match="image 2 of 'mr': the mask is empty"):
        settler.transform(X.assign(mr=[None, mr, mr.replace(mask=mr.mask * 0)]))
    with pytest.raises(StudyError, match=r"needs the columns \['mr'\]"):
        settler.transform(X.drop(columns="mr"))


@pytest.mark.parametrize("sizes", [[1] * 12, np.linspace(0.62, 0.8, 12)])
def test_a_file_is_read_twice_in_a_fit_and_once_in_a_study(sizes, tmp_path, monkeypatch, rng):
    paths = [tmp_path / f"{k}.nii" for k in range(12)]
    for path, size in zip(paths, sizes, strict=True):
        skt.write_image(skt.Image(rng.normal(size=(12, 12)), spacing=size), path)
    reads, read, y = Counter(), ImageSource.read, np.arange(12) % 2
    monkeypatch.setattr(ImageSource, "read", lambda own, *a: reads.update([own]) or read(own, *a))
    skt.make_texture_pipeline().fit(paths, y)
    assert set(reads.values()) == {2}
    reads.clear()
    skt.evaluate(skt.make_texture_pipeline(), paths, y, np.arange(12), cv=2)
    assert list(reads.values()) == [1] * 12
