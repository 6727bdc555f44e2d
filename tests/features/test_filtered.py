import pytest
from sklearn.base import clone

import sktexture as skt
from sktexture.image.lazy import MadeImage
from sktexture.workflows.recipes import feature_steps


def test_a_grid_reaches_the_filters_and_the_extractor(rng):
    X = [rng.normal(size=(20, 20))]
    step = skt.FilteredFeatures().set_params(
        filter0__sigma=3, filter1=skt.MeanFilter(), filter2__sigma=3, extractor__features="std"
    )
    assert list(clone(step).fit(X).get_feature_names_out()) == [
        f"{name}_hist_std" for name in ("original", "log_3", "mean_3", "log_3_filter2")
    ]
    named = skt.FilteredFeatures([("fine", skt.LoGFilter())]).set_params(fine__sigma=0.5).fit(X)
    assert named.filters_["fine"][0].sigma == 0.5


def test_fit_and_transform_each_read_a_case_once(rng):
    reads, image = [], skt.Image(rng.normal(size=(20, 20)))
    X = [MadeImage(lambda: reads.append(1) or image, "case")]
    step = skt.FilteredFeatures(extractor=skt.GLCMExtractor(intensity_range="fit")).fit(X)
    assert len(reads) == 1
    step.transform(X)
    assert len(reads) == 2
    assert len({own.intensity_range_ for (own,) in step.extractors_.values()}) == 4


@pytest.mark.parametrize(("shape", "band", "count"), [((24, 24), "LH", 4), ((9, 9, 9), "LHH", 8)])
def test_the_radiomics_recipe_has_every_band(shape, band, count, rng):
    image = skt.Image(rng.normal(100, 9, shape), spacing=1)
    steps = feature_steps("radiomics")
    row = dict(
        zip(
            *[steps.fit_transform([image])[0], steps[-1].get_feature_names_out()][::-1], strict=True
        )
    )
    assert sum(name.endswith("stat_var") for name in row) == 1 + 3 + count
    expected = skt.WaveletFilter("coif1", band).fit_transform([image])[0, 0].pixels.var()
    assert row[f"coif1_{band}_stat_var"] == pytest.approx(expected)
