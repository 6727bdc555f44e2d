"""Checks that every estimator must pass: scikit-learn's, and our own on real images."""

import inspect
import pickle
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import ball
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import sktexture as skt
from sktexture.base.extractor import Extractor
from sktexture.base.transformer import PerImageTransformer
from sktexture.exceptions import ImageError, TableInputWarning

# The network needs torch, and meets these checks in its own file.
PUBLIC = [getattr(skt, name) for name in skt.__all__ if name != "NetworkExtractor"]
ESTIMATORS = [c() for c in PUBLIC if isinstance(c, type) and issubclass(c, BaseEstimator)]
NEED_VOLUMES = (skt.MorphologyExtractor, skt.LocalIntensityExtractor)
STEPS = [e for e in ESTIMATORS if isinstance(e, PerImageTransformer)] + [
    skt.GLCMExtractor(window=5),
    skt.GLCMExtractor(distances=(1, 3), aggregation="none", intensity_range="fit"),
    skt.WaveletEnergyExtractor(weighting="uniform", statistics="all", approximation=True),
    skt.Resampler(0.8),
]
GIVE_FEATURES = (Extractor, skt.CaseFeatures, skt.HabitatExtractor)
EXTRACTORS = [step for step in STEPS if isinstance(step, GIVE_FEATURES)]
every_step = pytest.mark.parametrize("step", STEPS, ids=repr)
every_extractor = pytest.mark.parametrize("step", EXTRACTORS, ids=repr)
# IBSI defines the local intensity peaks on spheres that reach outside the ROI, as filters do.
READ_OUTSIDE = (skt.LocalIntensityExtractor, skt.MultiscaleExtractor, skt.FilteredFeatures)
only_the_roi = pytest.mark.parametrize(
    "step", [e for e in EXTRACTORS if not isinstance(e, READ_OUTSIDE)], ids=repr
)

pytestmark = [
    pytest.mark.filterwarnings("ignore:4 levels of db4 need"),  # the crops are small
    pytest.mark.filterwarnings("ignore:Stability cannot be judged"),  # and there are only three
]


@pytest.fixture
def images(head_ct, request):
    """Crops of a real CT: mixed sizes, negative values, read-only. Folded, they are volumes."""
    step = getattr(request.node, "callspec", None) and request.node.callspec.params.get("step")
    shapes = [(30, 41), (24, 20), (36, 33)]
    crops = [head_ct.pixels[200 : 200 + h, 110 : 110 + w] - 100 for h, w in shapes]
    if isinstance(step, NEED_VOLUMES):
        crops = [crop.reshape(6, -1, crop.shape[1]) for crop in crops]
    return [skt.Image(crop, ball(*crop.shape), (2, 0.5, 0.6)[-crop.ndim :]) for crop in crops]


def outputs(step, X):
    result = np.asarray(clone(step).fit_transform(X))
    if result.dtype != object:
        return list(result)
    return [np.append(image.pixels, image.roi) for image in result[:, 0]]


def assert_same(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SktextureWarning")  # tables of noise
@pytest.mark.filterwarnings("ignore:lbfgs failed to converge")  # on unscaled columns
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learn_checks_all_pass(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) >= 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] != "passed"] == []


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_docstring_lists_every_parameter_and_no_other(estimator):
    section = inspect.getdoc(estimator).partition("Parameters\n---")[2].partition("\n\n")[0]
    listed = ", ".join(re.findall(r"(?m)^(\w[\w, ]*) : ", section)).split(", ")
    assert set(listed) <= set(estimator.get_params(deep=False))
    if not isinstance(estimator, skt.EvenLogisticRegression):  # which refers to scikit-learn's
        assert set(listed) == set(estimator.get_params(deep=False))


@every_step
def test_output_form(step, images):
    step = clone(step)
    with pytest.raises(NotFittedError):
        step.transform(images)
    result = np.asarray(step.fit_transform(images))
    assert result.shape == (3, len(step.get_feature_names_out()))
    if isinstance(step, GIVE_FEATURES):
        assert result.dtype == np.float64
        assert np.isfinite(result).all()
        assert not np.array_equal(result[0], result[1])
    else:
        assert all(isinstance(image, skt.Image) for image in result[:, 0])


@every_step
@pytest.mark.parametrize("dtype", ["int16", ">i4", "float32", "uint8", "uint16"])
def test_dtype_and_layout_do_not_matter(step, dtype, images):
    whole = [image.replace(pixels=image.pixels.astype(float) % 251 // 1) for image in images]
    cast = [image.replace(pixels=np.asfortranarray(image.pixels, dtype)) for image in whole]
    assert_same(outputs(step, cast), outputs(step, whole))


@every_step
def test_input_is_not_changed(step, images):
    arrays = [image.pixels.astype(float) for image in images]
    outputs(step, [image.replace(pixels=a) for image, a in zip(images, arrays, strict=True)])
    assert_same(arrays, [image.pixels for image in images])
    assert all(array.flags.writeable for array in arrays)


@every_step
def test_jobs_order_and_pickling_do_not_matter(step, images):
    expected = outputs(step, images)
    assert_same(outputs(clone(step).set_params(n_jobs=2), images), expected)
    assert_same(outputs(step, images[::-1])[::-1], expected)
    assert_same(outputs(step, pickle.loads(pickle.dumps(images))), expected)


@every_step
def test_the_cache_changes_nothing(step, images, tmp_path):
    for _ in range(2):
        assert_same(outputs(clone(step).set_params(memory=tmp_path), images), outputs(step, images))
    assert list(tmp_path.rglob("*.entry"))


@every_extractor
def test_a_row_does_not_depend_on_its_batch(step, images):
    fitted = pickle.loads(pickle.dumps(clone(step).fit(images)))
    assert_same(np.asarray(fitted.transform(images[1:2])), outputs(step, images)[1:2])


@only_the_roi
@pytest.mark.parametrize("outside", [np.nan, -np.inf, 1e9])
def test_pixels_outside_the_roi_change_no_feature(step, outside, images):
    framed = [image.map_arrays(lambda array: np.pad(array, (3, 8))) for image in images]
    spoilt = [i.replace(pixels=np.where(i.mask, i.pixels, outside)) for i in framed]
    assert_same(outputs(step, spoilt), outputs(step, framed))


@only_the_roi
def test_padding_counts_as_outside(step, images):
    padded = [image.replace(mask=None, padding=~image.mask) for image in images]
    assert_same(outputs(step, padded), outputs(step, images))


@every_extractor
def test_bad_rois_name_the_case(step, images):
    empty = images[0].replace(mask=images[0].mask * 0, name="case-b")
    with pytest.raises(ImageError, match=r"image 1 \(case-b\): the mask is empty"):
        outputs(step, [images[0], empty])
    with pytest.raises(ImageError, match="image 2: the ROI holds NaN"):
        outputs(step, [*images[:2], images[2].replace(pixels=images[2].pixels * np.nan)])


@every_step
def test_pandas_output_keeps_the_index(step, images):
    series = pd.Series(images, index=list("abc"), name="scan")
    frame = clone(step).set_output(transform="pandas").fit_transform(series.to_frame())
    assert list(frame.index) == list("abc")
    assert isinstance(step, GIVE_FEATURES) or list(frame) == ["scan"]


def test_every_form_of_x_gives_the_same(rng, tmp_path):
    import PIL.Image

    stack = rng.integers(0, 256, (3, 12, 14), dtype=np.uint8)
    paths = [tmp_path / f"{k}.png" for k in range(3)]
    for path, pixels in zip(paths, stack, strict=True):
        PIL.Image.fromarray(pixels).save(path)
    images = [skt.Image(pixels) for pixels in stack]
    expected = outputs(skt.HistogramStats(), images)
    for X in [
        stack,
        stack[:, None],
        tuple(stack),
        stack.tolist(),
        paths,
        np.array([str(path) for path in paths]),
        pd.Series([str(path) for path in paths], name="path"),
        pd.DataFrame({"image": images}),
        np.array(images, dtype=object),
        [paths[0], stack[1], images[2]],
    ]:
        assert_same(outputs(skt.HistogramStats(), X), expected)
    masked = np.ma.masked_less(stack, 100)
    means = skt.HistogramStats("mean").fit_transform(masked)[:, 0]
    np.testing.assert_allclose(means, masked.mean(axis=(1, 2)))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros((20, 11)), r"for one image pass \[X\]; for flattened images pass X.reshape"),
        (skt.Image(np.zeros((4, 4))), r"pass \[X\]"),
        ("scan.png", r"pass \[X\]"),
        (np.zeros((32, 32, 3)), "colour picture"),
        ([np.zeros((32, 32, 4))], "item 0.*colour picture"),
        ([np.zeros((4, 4)), None], "item 1"),
        ([], "empty"),
        (pd.DataFrame({"path": ["a.png"], "age": [3]}), "one column"),
    ],
)
def test_ambiguous_x_is_refused(X, message):
    with pytest.raises(ImageError, match=message):
        skt.GLCMExtractor().fit(X)


def test_a_narrow_table_is_rows_of_pixels():
    with pytest.warns(TableInputWarning):
        masked = skt.OtsuROIMasker().fit_transform(np.array([[1.0, 8, 2, 10]]))
    np.testing.assert_array_equal(masked, [[np.nan, 8, np.nan, 10]])
    with pytest.warns(TableInputWarning):
        assert skt.HistogramStats("mean").fit_transform(masked) == 9


def test_progress_bar(images, capsys):
    skt.HistogramStats(verbose=True, n_jobs=2).fit_transform(images)
    assert "3/3" in capsys.readouterr().err


def test_a_corrupt_file_is_named(tmp_path, images):
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    with pytest.raises(ValueError, match=r"image 3 .*bad\.png"):
        skt.HistogramStats(n_jobs=2).fit_transform([*images, tmp_path / "bad.png"])


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing", "sequential"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_every_backend_of_joblib(backend, images):
    expected = outputs(skt.HistogramStats(), images)
    with joblib.parallel_config(backend=backend):
        assert_same(outputs(skt.HistogramStats(n_jobs=2), images), expected)


def test_an_error_keeps_its_case_apart_from_its_reason(tmp_path):
    with pytest.raises(ValueError) as caught:
        skt.HistogramStats().fit_transform([tmp_path / "gone.png"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.case == f"image 0 ({tmp_path / 'gone.png'})"
    assert str(error) == f"{error.case}: it does not exist. Check the path."
