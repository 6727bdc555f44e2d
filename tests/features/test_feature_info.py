"""What extractors say of their columns, and what a bare name says."""

import numpy as np
import pandas as pd
import pytest
from helpers import ball

import sktexture as skt

RNG = np.random.default_rng(0)
VOLUMES = [skt.Image(RNG.random((9, 12, 12)), ball(9, 12, 12), 1) for _ in range(2)]
EXTRACTORS = [
    skt.IBSIExtractor(),
    skt.IBSIExtractor(aggregation="2_5D_comb"),
    skt.MultiscaleExtractor(scales=(0.5, 2)),
    skt.HistogramStats("all"),
    skt.GLCMExtractor("all", distances=(1, 2)),
    skt.GLCMExtractor("all", window=3),
    skt.LBPExtractor((1, 1.5)),
    skt.ShapeExtractor(),
    skt.WaveletEnergyExtractor(n_levels=1, statistics="all", approximation=True, dimensions=3),
    skt.FilteredFeatures([("fine", skt.LoGFilter(1)), skt.WaveletFilter(band="all")]),
    skt.FilteredFeatures([skt.MeanFilter()], skt.MultiscaleExtractor(scales=(1,)), original=False),
    skt.StableFeatures(skt.HistogramStats()),
]

pytestmark = pytest.mark.filterwarnings("ignore::sktexture.exceptions.SktextureWarning")


@pytest.mark.parametrize("extractor", EXTRACTORS, ids=repr)
def test_a_bare_name_says_what_its_extractor_does(extractor):
    info = extractor.fit(VOLUMES).feature_info()
    assert info.index.tolist() == extractor.get_feature_names_out().tolist()
    assert "Other" not in set(info["family"])
    assert info["family"].tolist() == list(map(skt.feature_family, info.index))
    assert info["filter"].tolist() == list(map(skt.feature_filter, info.index))


@pytest.mark.parametrize("extractor", EXTRACTORS[:3], ids=repr)
def test_features_of_the_outline_are_the_same_whatever_the_pixels(extractor):
    table = extractor.fit_transform(VOLUMES)
    info = extractor.feature_info()
    is_same = np.isclose(*table, rtol=1e-12, equal_nan=True)
    assert info["outline"].any()
    assert is_same[info["outline"]].all()
    assert not is_same[(info["family"] == "Morphology") & ~info["outline"]].any()


@pytest.mark.parametrize(
    "name", ["cm_to_pleura", "tumour_size_mm", "hist_grade", "shape", "edge_sharp", "wavelet_x"]
)
def test_a_users_column_is_of_no_family_by_its_spelling(name):
    assert (skt.feature_family(name), skt.feature_filter(name)) == ("Other", None)


def test_whole_cases_name_their_images_and_clinical_columns():
    X = pd.DataFrame({"t1": VOLUMES, "t2": VOLUMES, "size_log": [1, 2], "site": ["a", "b"]})
    step = skt.CaseFeatures(skt.HistogramStats("mean"), passthrough="site").fit(X)
    assert step.feature_info()["family"].to_dict() == {
        "t1__hist_mean": "Statistics",
        "t2__hist_mean": "Statistics",
        "clinical__size_log": "Clinical",
        "site": "Other",
    }
