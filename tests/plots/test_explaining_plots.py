import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

import sktexture as skt


@pytest.fixture(scope="module")
def result(cohort):
    return skt.evaluate(skt.make_texture_pipeline(), cohort, baseline=False)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_evidence_is_drawn_over_its_own_pixels(result, cohort, ax):
    image = cohort.images[2].map_arrays(lambda array: np.pad(array, [(60, 0), (0, 90)]))
    display = skt.plot_evidence(result.estimator, image, ax=ax)
    under, over = ax.images
    evidence, shown = skt.evidence_map(result.estimator, image), over.get_array()
    assert np.array_equal(shown.compressed(), evidence.pixels[image.mask])
    assert np.array_equal(under.get_array()[~shown.mask], image.pixels[image.mask])
    assert over.get_clim() == tuple(np.abs(evidence.pixels).max() * np.array([-1, 1]))
    assert display.figure_.axes[-1].get_ylabel() == "Evidence for grainy"


def test_the_outline_is_that_of_the_measured_roi(cohort, ax):
    bare = [image.replace(mask=None) for image in cohort.images]
    skt.plot_evidence(skt.make_lung_density_pipeline().fit(bare, cohort.target), bare[0], ax=ax)
    (outline,), shown = ax.collections[0].get_paths(), ax.images[1].get_array()
    enclosed = outline.contains_points(np.argwhere(np.ones(shown.shape))[:, ::-1])
    assert np.array_equal(enclosed.reshape(shown.shape), ~shown.mask)
    assert shown.count() == cohort.images[0].mask.sum()


@pytest.mark.parametrize("by", ["auto", "feature"])
def test_the_bars_are_the_importance_from_the_top_down(result, ax, by):
    skt.plot_importance(result, by=by, n_bars=6, ax=ax)
    table = (result.importance if by == "feature" else result.family_importance).head(6)
    assert [bar.get_width() for bar in ax.patches] == table.importance.tolist()
    assert [label.get_text() for label in ax.get_yticklabels()] == table.index.tolist()
    ends = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert ends == pytest.approx(table[["low", "high"]].to_numpy())
    is_coloured = [bar.get_facecolor() == to_rgba("C0") for bar in ax.patches]
    assert is_coloured == (table.low > 0).tolist()
    assert ax.yaxis_inverted()
