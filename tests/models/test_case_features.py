import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import sktexture as skt
from sktexture.base.case_transformer import CaseTransformer
from sktexture.base.extractor import Feature, feature_table
from sktexture.exceptions import ImageError, StudyError
from sktexture.workflows.recipes import feature_steps, make_recipe


@pytest.fixture
def X(cohort):
    return pd.DataFrame({"t1": cohort.images, "t2": cohort.images[::-1], "age": np.arange(40.0)})


def test_each_column_has_its_own_fit(X):
    X["t2"] = [None, *(image.replace(pixels=image.pixels * 9.0) for image in X.t2[1:])]
    extractor = skt.GLCMExtractor(["contrast"], intensity_range="fit")
    table = skt.CaseFeatures(extractor).fit_transform(X.assign(sex=["f", "m"] * 20, ward=1))
    images = ["t1__glcm_contrast_d1", "t2__glcm_contrast_d1"]
    assert list(table) == [*images, "clinical__age", "clinical__sex=f", "clinical__sex=m"]
    np.testing.assert_array_equal(table[images[0]], extractor.fit_transform(X.t1)[:, 0])
    np.testing.assert_array_equal(
        table[images[1]], [np.nan, *extractor.fit_transform(X.t2[1:])[:, 0]]
    )


def test_a_sequence_may_be_absent_from_training_or_from_new_cases(X, cohort):
    without = X.assign(t2=None)
    model = skt.make_texture_pipeline().fit(without, cohort.target)
    for new in (X, X.drop(columns="t2")):
        np.testing.assert_array_equal(model.predict_proba(new), model.predict_proba(without))
    assert np.isfinite(model.fit(X, cohort.target).predict_proba(without)).all()


def test_new_cases_need_their_columns(X, cohort):
    model = skt.make_texture_pipeline().fit(X[["t1", "age"]], cohort.target)
    for new, name in [(cohort.images, "age"), (X[["t2"]], "age"), (X[["t2", "age"]], "t1")]:
        with pytest.raises(StudyError, match=rf"needs the columns \['{name}'\]"):
            model.predict(new)
    with pytest.raises(ImageError, match=r"rows \[0\] of X hold no image"):
        model.predict(pd.DataFrame({"t1": [None, X.t1[1]], "age": [np.nan, 3]}))


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_one_column_of_images_may_come_in_any_form(X, cohort, output):
    forms = [cohort.images, list(cohort.images), X[["t1"]], X.t1.to_frame("scan")]
    model = skt.make_texture_pipeline().set_output(transform=output)
    expected = model.fit(forms[0], cohort.target).predict_proba(forms[0])
    for training in forms:
        model.fit(training, cohort.target)
        assert model[:-1].get_feature_names_out()[0] == "size_log"
        for new in [*forms, X[["age", "t1"]]]:
            np.testing.assert_array_equal(model.predict_proba(new), expected)


def test_named_extractors_can_be_set(X):
    named = [("histogram", skt.HistogramStats()), ("glcm", skt.GLCMExtractor())]
    model = skt.make_texture_pipeline().set_params(features__extractor=named)
    step = model.set_params(features__glcm__distances=(3,))["features"]
    step = clone(step).set_params(histogram=skt.HistogramStats("std"))
    assert list(step.fit_transform(X.t1))[:2] == ["hist_std", "glcm_asm_d3"]
    with pytest.raises(ValueError, match="Two features are named 'hist_mean'"):
        skt.CaseFeatures([skt.HistogramStats(), skt.HistogramStats()]).fit(X.t1)


def test_the_site_goes_to_combat_and_no_further(X, cohort):
    X = X.assign(site=["A"] * 20 + ["B"] * 20)
    X["t1"] = [*X.t1[:20], *(image.replace(pixels=image.pixels // 2) for image in X.t1[20:])]
    table = skt.make_texture_pipeline(harmonize=True)[:3].fit_transform(X)
    assert [name for name in table if "t1" not in name and "t2" not in name] == ["clinical__age"]
    assert np.ptp(table["t1__stat_mean"].groupby(X.site).mean()) < 1e-9


def test_the_margin_is_the_reach_of_the_features():
    assert skt.make_texture_pipeline()["settle"].margin_pixels == 12
    assert skt.make_ibsi_pipeline()["settle"].margin == 7
    volume = skt.Image(np.zeros((2, 2, 2)), spacing=(3, 1, 0.5))
    assert skt.LocalIntensityExtractor().reach(volume).tolist() == [3, 7, 13]
    assert not skt.IBSIExtractor("texture").reach(volume).any()


def test_one_metal_voxel_changes_no_other_row(cohort):
    images = [image.replace(pixels=image.pixels.astype("i2")) for image in cohort.images]
    pixels = images[0].pixels.copy()
    pixels[16, 16:18] = -600, 3071
    before, after = (
        skt.make_texture_pipeline()[:2].fit_transform([first, *images[1:]])
        for first in (images[0], images[0].replace(pixels=pixels))
    )
    pd.testing.assert_frame_equal(before[1:], after[1:])
    np.testing.assert_array_equal(feature_steps("auto").fit_transform(images[1:2]), after[1:2])


def test_the_papers_recipes_check_their_cases(X, cohort):
    with pytest.raises(StudyError, match="one image per case.*'age'"):
        make_recipe("lung", X)
    with pytest.raises(StudyError, match="harmonizes nothing"):
        make_recipe("db4", X[["t1"]], harmonize=True)
    with pytest.raises(ImageError, match="No mask.*image 0"):
        make_recipe("db4").fit([X.t1[0].replace(mask=None), *X.t1[1:]], cohort.target)


class ImageCount(CaseTransformer):
    def learn_cases(self, cases):
        pass

    def transform(self, X):
        return self._read_new(X).frame.count(axis=1).to_numpy(float)[:, None]

    def feature_names(self):
        return ["n_images"]

    def feature_info(self):
        return feature_table({"n_images": Feature("Counts")})

    def reach(self, image):
        return 0


def test_any_step_that_gives_features_of_whole_cases_is_an_extractor(X):
    X["t2"] = [None, *X.t2[1:]]
    step = skt.CaseFeatures([skt.HistogramStats("mean"), ImageCount()])
    assert step.fit_transform(X)["n_images"].tolist() == [1] + [2] * 39
    assert step.feature_info().loc["n_images", "family"] == "Counts"
    for other in (skt.ImageSettler(), skt.CaseFeatures()):
        with pytest.raises(ValueError, match="must be an Extractor"):
            skt.CaseFeatures(other).fit(X)
