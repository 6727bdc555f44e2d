import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sktexture as skt
from sktexture.exceptions import ImageError, StudyError
from sktexture.inspection.tracing import measured_image

Y = np.arange(30) % 2


def lesion(rng, is_positive, shape=(48, 48), spacing=1.0, masked=True):
    offsets = np.moveaxis(np.indices(shape), 0, -1) / shape - 0.5
    quadrant = (offsets[..., -1] > 0) & (offsets[..., -2] < 0)
    fine, coarse = (ndimage.gaussian_filter(rng.normal(size=shape), grain) for grain in (0.7, 1.6))
    texture = np.where(quadrant & bool(is_positive), coarse / coarse.std(), fine / fine.std())
    mask = np.linalg.norm(offsets, axis=-1) < 0.45
    return skt.Image(100 + 10 * texture, mask if masked else None, spacing), quadrant


@pytest.mark.parametrize(
    ("design", "spacing"),
    [
        ({}, "auto"),
        ({"masked": False, "spacing": None}, "auto"),
        ({"masked": False}, 0.8),
        ({"shape": (24, 28, 32)}, 1.2),
    ],
    ids=["masks", "no masks", "resampled", "volumes"],
)
def test_the_default_model_finds_the_coarser_quadrant(rng, design, spacing):
    model = skt.make_texture_pipeline(spacing).fit([lesion(rng, y, **design)[0] for y in Y], Y)
    aucs = []
    for _ in range(4):
        image, quadrant = lesion(rng, True, **design)
        evidence = skt.evidence_map(model, image)
        assert np.array_equal(evidence.mask, image.roi)
        assert (evidence.spacing, evidence.geometry) == (image.spacing, None)
        aucs.append(roc_auc_score(quadrant[image.roi], evidence.pixels[image.roi]))
    assert np.mean(aucs) > 0.9


def spotted(brightness, shape=(90, 70), spacing=(1.0, 0.5), masked=True):
    """Return an ROI far from the centre, and a spot in one of its corners."""
    mask, spot = np.zeros((2, *shape), bool)
    mask[..., 50:80, 10:40], spot[..., 52:57, 32:37] = True, True
    if len(shape) == 3:
        mask[[0, 1, 3]], mask[4, 60:] = False, False
    pixels = 100.0 * (mask | masked) + brightness * spot
    return skt.Image(pixels, mask if masked else None, spacing), spot


def on_the_mean(*steps, final=None):
    extractor = skt.HistogramStats("mean", intensity_range="roi")
    return make_pipeline(*steps, extractor, LogisticRegression() if final is None else final)


def fitted(model, **design):
    return model.fit([spotted(30 * y + k / 9, **design)[0] for k, y in enumerate(Y)], Y)


def flipped(image):
    return image.map_arrays(np.flip)


def settled():
    return on_the_mean(skt.ImageSettler(0.7, margin=3))


@pytest.mark.parametrize(
    ("model", "design"),
    [
        (settled(), {}),
        (on_the_mean(skt.InscribedRectangleCropper(), skt.Resampler(0.8)), {}),
        (on_the_mean(skt.InscribedRectangleCropper()), {"spacing": None}),
        (on_the_mean(skt.OtsuROIMasker()), {"masked": False}),
        (on_the_mean(skt.FunctionStep(flipped), skt.Resampler(0.8)), {}),
        (on_the_mean(skt.LargestSliceSelector()), {"shape": (5, 90, 70), "spacing": None}),
        (on_the_mean(skt.LargestSliceSelector()), {"shape": (5, 90, 70), "spacing": (3, 1, 1)}),
        (CalibratedClassifierCV(settled(), cv=2), {}),
        (VotingClassifier([("a", settled()), ("b", settled())], voting="soft"), {}),
    ],
)
def test_the_evidence_lies_where_it_is_in_the_input(model, design):
    image, spot = spotted(30, **design)
    evidence = skt.evidence_map(fitted(model, **design), image)
    measured = spotted(0, **design | {"masked": True})[0].mask.copy()
    if measured.ndim == 3:
        measured[4] = False
    assert np.array_equal(evidence.mask, measured)
    assert not evidence.pixels[~measured].any()
    assert (spot & (evidence.pixels == evidence.pixels.max())).any()
    assert roc_auc_score(spot[measured], evidence.pixels[measured]) > 0.85


def test_settlers_within_a_vote_get_no_mask_that_they_would_refuse():
    vote = VotingClassifier([("a", settled()), ("b", settled())], voting="soft")
    image, _ = spotted(30, masked=False)
    evidence = skt.evidence_map(fitted(vote, masked=False), image)
    assert evidence.pixels[65, 25] > 0 > evidence.pixels[5, 60]


def test_a_values_evidence_is_the_fall_worked_by_hand(rng):
    images = [skt.Image(rng.normal(k, 1, (20, 20))) for k in range(5)]
    model = on_the_mean(final=LinearRegression()).fit(images, [2 * i.pixels.mean() for i in images])
    pixels, evidence = images[0].pixels, skt.evidence_map(model, images[0], n_patches=7).pixels
    found = np.unique(evidence)
    falls = np.array([2 * (pixels.mean() - pixels[evidence != own].mean()) for own in found])
    assert len(found) == 7
    np.testing.assert_allclose(found, falls - falls.mean(), rtol=1e-4)


def test_what_any_hole_would_change_is_no_evidence(cohort):
    counter = skt.FunctionExtractor(lambda image: {"pixels": image.roi.sum()})
    sizes = [image.roi.sum() for image in cohort.images]
    model = make_pipeline(counter, LinearRegression()).fit(cohort.images, sizes)
    evidence = skt.evidence_map(model, cohort.images[0])
    assert 0.2 < np.mean(evidence.pixels[evidence.mask] > 0) < 0.8


def test_the_positive_class_is_that_of_evaluate():
    images = [spotted(30 * y)[0] for y in Y]
    model = on_the_mean().fit(images, np.where(Y, "cancer", "normal"))
    evidence = skt.evidence_map(model, images[1]).pixels
    assert evidence[54, 34] > 0
    assert np.array_equal(skt.evidence_map(model, images[1], pos_label="normal").pixels, -evidence)
    with pytest.raises(StudyError, match="not one of the classes"):
        skt.evidence_map(model, images[1], pos_label="benign")


def test_a_hole_changes_neither_size_nor_shape(cohort):
    def of_the_outline(table):
        return table.filter(regex="^size_|^shape_|edge_")

    features = skt.CaseFeatures(skt.MultiscaleExtractor())
    model = make_pipeline(features, FunctionTransformer(of_the_outline), skt.make_table_pipeline())
    evidence = skt.evidence_map(model.fit(cohort.images, cohort.target), cohort.images[0])
    assert np.abs(evidence.pixels).max() < 1e-9


def test_a_row_with_two_images_and_clinical_columns(rng):
    X = pd.DataFrame(
        {
            "t1": [lesion(rng, False, (24, 24))[0] for _ in Y],
            "t2": [lesion(rng, y)[0] for y in Y],
            "age": rng.normal(60, 9, len(Y)),
            "sex": rng.choice(["f", "m"], len(Y)),
        }
    )
    model, quadrant = skt.make_texture_pipeline().fit(X, Y), lesion(rng, True)[1]
    assert skt.evidence_map(model, X.iloc[[1]]).pixels.shape == (24, 24)
    evidence = skt.evidence_map(model, X.iloc[1], column="t2")
    assert roc_auc_score(quadrant[evidence.roi], evidence.pixels[evidence.roi]) > 0.8
    with pytest.raises(ImageError, match="one case but got 30"):
        skt.evidence_map(model, X)
    with pytest.raises(ImageError, match="no image in 'age'"):
        skt.evidence_map(model, X.iloc[1], column="age")
    with pytest.raises(StudyError, match="needs the columns"):
        skt.evidence_map(model, X.t1[1])


@pytest.mark.parametrize("side", [2, 3, 5])
def test_a_tiny_roi_gives_a_finite_map_without_warnings(cohort, side):
    model = skt.make_texture_pipeline().fit(cohort.images, cohort.target)
    mask = np.zeros((32, 32), bool)
    mask[14 : 14 + side, 14 : 14 + side] = True
    assert np.isfinite(skt.evidence_map(model, cohort.images[0].replace(mask=mask)).pixels).all()


@pytest.mark.parametrize(
    "make",
    [skt.make_ibsi_pipeline, skt.make_lung_density_pipeline, skt.make_osteosarcoma_pipeline],
)
@pytest.mark.filterwarnings("ignore:4 levels of sym4")  # these lesions are small
def test_every_recipe_has_a_map(make):
    study = skt.simulate_study(12, size=64, effect=4)
    evidence = skt.evidence_map(make().fit(study.images, study.target), study.images[2])
    assert not (evidence.mask & ~study.images[2].mask).any()
    assert len(np.unique(evidence.pixels[evidence.mask])) > 12


def test_the_measured_roi_is_otsus():
    model = fitted(on_the_mean(skt.OtsuROIMasker()), masked=False)
    measured = measured_image(model, spotted(30, masked=False)[0])
    assert np.array_equal(measured.mask, spotted(30)[0].mask)
    assert measured.geometry is None


def test_a_risks_evidence(rng):
    y = np.rec.fromarrays([Y < 2, rng.uniform(1, 2, 30) + 5 * (1 - Y)], names=["event", "time"])
    model = skt.make_texture_pipeline(outcome="survival").fit([lesion(rng, k)[0] for k in Y], y)
    image, quadrant = lesion(rng, True)
    assert (
        roc_auc_score(quadrant[image.roi], skt.evidence_map(model, image).pixels[image.roi]) > 0.9
    )


@pytest.mark.parametrize(
    "step", [skt.LargestSliceSelector(), skt.ImageSettler((0.8, 0.8), margin=2)]
)
def test_coronal_slices_of_a_placed_volume(step):
    geometry = skt.Geometry((5, -20, 70), ((0, 0, 1), (0, 1, 0), (1, 0, 0)))

    def coronal(brightness):
        image, spot = spotted(brightness, (5, 90, 70), (4, 1, 1))
        turned = image.turned([1, 0, 2], [1, 1, 1]).replace(geometry=geometry)
        return turned, spot.transpose(1, 0, 2)

    model = on_the_mean(step).fit([coronal(30 * y)[0] for y in Y], Y)
    image, spot = coronal(30)
    evidence = skt.evidence_map(model, image)
    assert evidence.geometry == geometry
    assert evidence.mask[:, 2].sum() == image.mask[:, 2].sum()
    assert roc_auc_score(spot[evidence.mask], evidence.pixels[evidence.mask]) > 0.85


@pytest.mark.parametrize("spacing", [None, 1.0])
@pytest.mark.parametrize("first", [[], [skt.ImageSettler()]], ids=["as given", "settled"])
def test_the_habitats_of_two_images_keep_both_while_one_is_mapped(first, spacing, rng):
    def note(table):
        tables.append(table)
        return table

    def scan(contrast):
        pixels = rng.normal(size=(40, 40)) * np.where(np.arange(40) < 20, 1, contrast)
        return skt.Image(pixels, np.pad(np.ones((16, 16), bool), 12), spacing)

    X = pd.DataFrame({"t1": [scan(1) for _ in Y], "t2": [scan(1 + y) for y in Y]})
    tables, features = [], skt.CaseFeatures(skt.HabitatExtractor())
    model = make_pipeline(*first, features, FunctionTransformer(note), skt.make_table_pipeline())
    expected = model.fit(X, Y)[:-1].transform(X.iloc[[1]])
    for column in X:
        tables.clear()
        assert skt.evidence_map(model, X.iloc[1], column=column).pixels.any()
        np.testing.assert_allclose(tables[0], expected)
