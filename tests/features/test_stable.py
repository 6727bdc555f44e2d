import numpy as np
import pandas as pd
import pytest
from helpers import apply, ball, masked_images
from hypothesis import given
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.exceptions import SelectionWarning
from sktexture.preprocessing.outlines import redrawn

# Shrout and Fleiss (1979), table 2.
RATINGS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def test_icc_of_the_published_example():
    assert skt.icc(RATINGS) == pytest.approx(0.17, abs=0.005)
    assert skt.icc(np.array(RATINGS) * 1e200) == pytest.approx(skt.icc(RATINGS))


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # pingouin's use of pandas
def test_icc_equals_pingouin(rng):
    pingouin = pytest.importorskip("pingouin")
    values = rng.normal(size=(12, 1, 3)) * [0, 1, 9] + rng.normal(size=(12, 3, 3))
    values[4, 1, 2] = np.nan
    case, reader = np.indices((12, 3)).reshape(2, -1)
    for k, ours in enumerate(skt.icc(values)):
        table = pd.DataFrame({"case": case, "reader": reader, "value": values[..., k].ravel()})
        theirs = pingouin.intraclass_corr(table, "case", "reader", "value", nan_policy="omit")
        assert ours == pytest.approx(theirs["ICC"].iloc[0], abs=1e-10)


def test_icc_without_variation_or_cases():
    features = [
        [[0, 0], [0, 0]],
        [[0.3, 0.3], [0.1 + 0.2, 0.1 + 0.2]],
        [[1, 2], [np.inf, 4]],
        [[1, 1], [2, 2]],
    ]
    np.testing.assert_array_equal(skt.icc(np.dstack(features)), [np.nan, np.nan, np.nan, 1])
    with pytest.raises(ValueError, match="two readers"):
        skt.icc(np.ones((5, 1, 3)))


class Probe(skt.Extractor):
    calls = 0

    def feature_names(self):
        return ["median", "area", "constant"]

    def extract(self, image):
        Probe.calls += 1
        return [np.median(image.pixels[image.roi]), image.roi.sum(), 1]


@pytest.fixture
def lesions(rng):
    """They differ in brightness, but not in size."""
    mask = np.pad(ball(14, 14), 6)
    return [skt.Image(rng.normal(5 * k, 1, mask.shape), mask) for k in range(20)]


def test_what_hangs_on_the_outline_is_dropped(lesions):
    stable = skt.StableFeatures(Probe())
    kept = stable.fit_transform(lesions)
    assert stable.get_feature_names_out().tolist() == ["median"]
    np.testing.assert_array_equal(kept, Probe().fit_transform(lesions)[:, :1])
    np.testing.assert_array_equal(skt.CaseFeatures(stable).fit_transform(lesions), kept)


def test_one_huge_lesion_does_not_make_a_feature_stable(lesions):
    huge = skt.Image(np.ones((220, 220)), np.pad(ball(200, 200), 10))
    assert not skt.StableFeatures(Probe()).fit([*lesions * 3, huge]).support_[1]


def test_only_content_and_seed_decide(lesions):
    def iccs(images, **options):
        return skt.StableFeatures(Probe(), **options).fit(images).icc_[:2]

    renamed = [image.replace(name="other") for image in lesions[::-1]]
    np.testing.assert_allclose(iccs(renamed, n_jobs=2), iccs(lesions))
    assert (iccs(lesions, random_state=1) != iccs(lesions)).all()


def test_the_cache_serves_every_fold(lesions, monkeypatch, tmp_path):
    measure, calls = skt.HistogramStats.extract, []
    monkeypatch.setattr(skt.HistogramStats, "extract", lambda *a: calls.append(1) or measure(*a))
    model = make_pipeline(skt.StableFeatures(skt.HistogramStats()), LogisticRegression(tol=1))
    labels, patients = np.arange(20) // 10, np.arange(20)
    skt.evaluate(model, lesions, labels, patients, baseline=False, memory=tmp_path)
    assert len(calls) == 20 * (5 + 1)


def test_without_enough_outlines_all_is_kept(lesions):
    for images in (lesions[:4], [image.replace(mask=None) for image in lesions]):
        with pytest.warns(SelectionWarning, match="cannot be judged"):
            assert skt.StableFeatures(Probe()).fit(images).support_.all()


def test_if_nothing_is_stable_the_best_is_kept(lesions):
    with pytest.warns(SelectionWarning, match="only the best"):
        stable = skt.StableFeatures(Probe(), min_icc=1).fit(lesions)
    assert stable.support_.tolist() == [True, False, False]


@given(masked_images(ndim=3, max_side=5))
def test_a_redrawn_roi_is_never_empty_nor_unmeasured(image):
    pixels = np.where(image.mask | (image.pixels > 0), image.pixels, np.nan)
    for other in redrawn(image.replace(pixels=pixels, spacing=(3, 1, 1)), 3, 0.15, 0):
        assert other.roi.any()
        assert np.isfinite(pixels[other.roi]).all()


def test_outlines_move_both_ways_and_stay_resegmented(rng):
    image = skt.Image(rng.random((50, 50)), np.pad(ball(30, 30), 10))
    image = apply(skt.IntensityWindower(0.2, outside="exclude"), image)
    others = list(redrawn(image, 20, 0.15, 0))
    sizes = np.array([other.outline.sum() for other in others]) / image.outline.sum()
    assert 0.4 < sizes.min() < 0.9 < 1.1 < sizes.max() < 1.9
    assert all(other.pixels[other.roi].min() >= 0.2 for other in others)


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.UndefinedFeatureWarning")
def test_radiologists_agree_better_on_what_is_kept(data):
    folder = data / "lidc_readers"
    table = pd.read_csv(folder / "labels.csv").head(4 * 60)
    images = [skt.read_image(folder / row.path, folder / row.mask) for row in table.itertuples()]
    stable = skt.StableFeatures(skt.IBSIExtractor(["stat", "ih", "cm"])).fit(images[::4])
    agreement = skt.icc(stable.extractor_.transform(images).reshape(60, 4, -1))
    kept, dropped = agreement[stable.support_], agreement[~stable.support_]
    assert np.median(kept) > np.nanmedian(dropped) + 0.1
