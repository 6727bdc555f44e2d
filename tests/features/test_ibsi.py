import ast
import itertools
import runpy
import sys
import types
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import apply, ball, features, masked_images
from hypothesis import given
from scipy import ndimage
from scipy.spatial import distance

import sktexture as skt
from sktexture import Geometry, IBSIExtractor, Image
from sktexture.exceptions import UndefinedFeatureWarning
from sktexture.features import catalogue as table_of_features
from sktexture.features.family import Family, all_families
from sktexture.kernels.shape import autocorrelation, peaks

REFERENCE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/ibsi_reference.py"))
NEIGHBOURS = [step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)]
FAMILIES = {
    "rlm": skt.GLRLMExtractor,
    "szm": skt.GLSZMExtractor,
    "dzm": skt.GLDZMExtractor,
    "ngt": skt.NGTDMExtractor,
    "ngl": skt.NGLDMExtractor,
    "ivh": skt.IVHExtractor,
    "loc": skt.LocalIntensityExtractor,
    "morph": skt.MorphologyExtractor,
}


@pytest.fixture
def volume(rng):
    return Image(rng.integers(1, 200, (9, 12, 14)), ball(9, 12, 14), (2.5, 1, 1.2))


@pytest.mark.parametrize(
    ("name", "count"),
    list(zip(REFERENCE["CONFIGURATIONS"], [482, 406, 406, 270, 270, 270], strict=True)),
)
def test_every_ibsi_reference_value(name, count, data):
    table = REFERENCE["check"](data / "ibsi", name)
    assert len(table) == count
    assert table.tag[~table.match].tolist() == []


@pytest.mark.parametrize("variant", ["", "_FBN", "_combined", "_2d", "_resegmentation"])
@pytest.mark.parametrize("case", ["brain1", "breast1"])
def test_equals_the_baseline_of_pyradiomics(case, variant, data):
    root = data / "pyradiomics_cases"
    files = [pd.read_csv(path, index_col=0) for path in root.glob("baseline/*.csv")]
    image = skt.read_image(root / f"{case}_image.nrrd", root / f"{case}_label.nrrd")
    if variant == "_resegmentation":
        image = apply(skt.IntensityWindower(n_sigmas=3, outside="exclude"), image)
    low = image.pixels[image.mask].min() // 25 * 25  # it starts its bins at a multiple of the width
    bins = {"levels": 64} if variant == "_FBN" else {"bin_width": 25, "intensity_range": (low, 1e6)}
    aggregation = {"_combined": "3D_comb", "_2d": "2_5D_avg"}.get(variant)
    catalogue = skt.ibsi_features()
    found = IBSIExtractor(aggregation=aggregation, **bins).fit_transform([image])[0]
    ours = pd.Series(found, "original_" + catalogue.pyradiomics)
    compared = 0
    for baseline in (file[case + variant] for file in files if case + variant in file):
        shift = ast.literal_eval(baseline["diagnostics_Configuration_Settings"]).get(
            "voxelArrayShift"
        )
        for name in baseline.index.intersection(ours.index):
            if shift and name.endswith(("firstorder_Energy", "RootMeanSquared")):
                continue
            # It has a marching cubes of its own.
            on_mesh = name.endswith(
                ("MeshVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity")
            )
            assert ours[name] == pytest.approx(
                float(baseline[name]), rel=0.01 if on_mesh else 1e-6
            ), name
            compared += 1
    assert compared >= 35


def emphases(counts):
    """Return the large-size, high-level emphasis and the entropy of {(level, size): count}."""
    (levels, sizes), shares = (
        np.array(list(counts)).T,
        np.array(list(counts.values())) / counts.total(),
    )
    return pytest.approx(
        [(shares * levels**2 * sizes**2).sum(), -(shares * np.log2(shares)).sum()], abs=1e-9
    )


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.UndefinedFeatureWarning")
@given(masked_images(ndim=3, max_side=6, top=3))
def test_texture_equals_plain_counting(image):
    levels = np.pad(np.where(image.mask, image.pixels + 1, 0), 1)
    depth = ndimage.distance_transform_cdt(levels > 0, "taxicab")
    runs, sizes, depths, dependence, differences, valid = (Counter() for _ in range(6))
    for voxel in np.argwhere(levels):
        level = levels[tuple(voxel)]
        around = np.array([levels[tuple(voxel + step)] for step in NEIGHBOURS])
        dependence[level, 1 + np.sum(around == level)] += 1
        if around.any():
            differences[level] += abs(level - around[around > 0].mean())
            valid[level] += 1
        for step in np.array(NEIGHBOURS[:13]):
            if levels[tuple(voxel - step)] != level:
                runs[
                    level, next(n for n in range(9) if levels[tuple(voxel + n * step)] != level)
                ] += 1
    for level in range(1, 5):
        zones, count = ndimage.label(levels == level, np.ones((3, 3, 3)))
        for zone in range(1, count + 1):
            sizes[level, np.sum(zones == zone)] += 1
            depths[level, depth[zones == zone].min()] += 1
    found = features(
        IBSIExtractor("texture", aggregation="3D_comb", levels=4, intensity_range=(0, 4)), image
    )
    assert [found["rlm_lrhge_3D_comb"], found["rlm_rl_entr_3D_comb"]] == emphases(runs)
    assert [found["szm_lzhge_3D"], found["szm_zs_entr_3D"]] == emphases(sizes)
    assert [found["dzm_ldhge_3D"], found["dzm_zd_entr_3D"]] == emphases(depths)
    assert [found["ngl_hdhge_3D"], found["ngl_dc_entr_3D"]] == emphases(dependence)
    if weighted := sum(valid[level] * differences[level] for level in valid):
        assert found["ngt_coarseness_3D"] == pytest.approx(valid.total() / weighted)


def test_2d_aggregation_is_the_mean_of_the_slices(volume):
    extractor = IBSIExtractor("texture", aggregation="2D_avg", intensity_range=(0, 200))
    slices = extractor.fit_transform([volume.take_slice(k) for k in range(9)])
    np.testing.assert_allclose(extractor.fit_transform([volume])[0], slices.mean(axis=0))


@pytest.mark.parametrize("spectrum_cost", [0, 1e9])
@pytest.mark.parametrize("tilt", [0, 0.28])
def test_distances_in_mm_equal_brute_force(tilt, spectrum_cost, volume, monkeypatch):
    monkeypatch.setattr(autocorrelation, "_spectrum_cost", lambda *shape: spectrum_cost)
    monkeypatch.setattr(autocorrelation, "_SHEARED_VOXELS", 500)
    monkeypatch.setattr(autocorrelation, "_PLANES_AT_ONCE", 8)
    monkeypatch.setattr(peaks, "_SLAB_VOXELS", 2)
    upright = (1 - tilt**2) ** 0.5
    directions = ((0, 0, 1), (0, upright, tilt), (upright, 0, -tilt))
    image = volume.replace(geometry=Geometry((0, 0, 0), directions))
    steps = np.array(directions) * np.array(image.spacing)[:, None]
    points, values = np.argwhere(image.mask) @ steps, image.pixels[image.mask]
    weights, centred, n = (
        distance.squareform(1 / distance.pdist(points)),
        values - values.mean(),
        values.size,
    )
    scale = weights.sum() * (centred**2).sum()
    near = distance.cdist(points, np.argwhere(image.pixels) @ steps) <= 6.2035
    means = near @ image.pixels.ravel() / near.sum(axis=1)
    expected = {
        "morph_moran_i": n * (centred @ weights @ centred) / scale,
        "morph_geary_c": (n - 1)
        * (weights * np.subtract.outer(values, values) ** 2).sum()
        / (2 * scale),
        "morph_vol_approx": n * abs(np.linalg.det(steps)),
        "morph_pca_maj_axis": 4 * np.linalg.eigvalsh(np.cov(points.T))[-1] ** 0.5,
        "loc_peak_glob": means.max(),
        "loc_peak_loc": means[values == values.max()].max(),
    }
    found = features(IBSIExtractor(["morph", "loc"]), image)
    assert {tag: found[tag] for tag in expected} == pytest.approx(expected, rel=1e-9)


def test_enclosing_shapes_of_a_turned_brick():
    brick = ndimage.rotate(np.pad(np.ones((20, 30, 50)), 2), 27, (1, 2), order=1)
    found = features(skt.MorphologyExtractor(), Image(brick, brick > 0.5, 1))
    assert found["morph_vol_dens_aabb"] < 0.6
    assert found["morph_vol_dens_ombb"] == pytest.approx(1, abs=0.07)
    assert found["morph_vol_dens_mvee"] == pytest.approx(2 / (np.pi * 3**0.5), abs=0.04)


def test_area_under_the_volume_histogram_by_hand():
    found = features(skt.IVHExtractor(), [[1, 1, 2, 4]])
    assert found["ivh_auc"] == pytest.approx(np.trapezoid([1, 0.5, 0.25, 0.25], dx=1 / 3))
    assert skt.IVHExtractor().fit([[[0.5, 1]]]).ivh_levels_ == 1000


def test_the_family_extractors_give_the_same_columns(volume):
    whole, catalogue = features(IBSIExtractor(), volume), skt.ibsi_features()
    assert len(whole) == len(catalogue) == 174
    for family, extractor in FAMILIES.items():
        assert features(extractor(), volume) == {
            k: v for k, v in whole.items() if k.startswith(family)
        }
    older = features(skt.HistogramStats("all", levels=32), volume) | features(
        skt.GLCMExtractor("all"), volume
    )
    for (tag, name), value in zip(catalogue.sktexture.items(), whole.values(), strict=True):
        if name:
            assert older[
                f"glcm_{name}_d1" if tag.startswith("cm") else f"hist_{name}"
            ] == pytest.approx(value)


def test_only_local_intensity_reads_outside_the_roi(volume):
    first, second = (
        pd.Series(features(IBSIExtractor(), image))
        for image in (volume, volume.replace(pixels=np.where(volume.mask, volume.pixels, np.nan)))
    )
    assert first.index[first != second].tolist() == ["loc_peak_loc", "loc_peak_glob"]
    assert np.isfinite(second).all()


def test_morphology_keeps_the_mask_from_before_resegmentation(volume):
    narrowed = apply(skt.IntensityWindower(50, outside="exclude"), volume)
    before, after = (features(IBSIExtractor(), image) for image in (volume, narrowed))
    assert (after["morph_volume"], after["stat_min"] >= 50) == (before["morph_volume"], True)
    assert apply(skt.OtsuROIMasker(), narrowed).outline is None


def test_millimetres_are_never_assumed(volume):
    bare = volume.replace(spacing=None)
    assert IBSIExtractor().fit([bare]).families_[0] == "stat"
    assert "cm_contrast_2D_avg" in features(IBSIExtractor(), volume.take_slice(4))
    with pytest.warns(UndefinedFeatureWarning, match="need a volume with a spacing"):
        assert np.isnan(IBSIExtractor().fit([volume]).transform([bare])).sum() == 31


@pytest.mark.parametrize(
    ("where", "undefined"),
    [
        (np.s_[4, 5, 5], "morph_pca_elongation cm_contrast ngt_contrast morph_moran_i"),
        (np.s_[4], "morph_vol_dens_aee"),
        (np.s_[::4, ::5, ::6], "cm_contrast ngt_contrast"),
        (np.s_[4, 5, 5:7], "stat_rmad morph_vol_dens_aee"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_rois_give_values_or_nan_with_a_reason(where, undefined, volume):
    mask = np.zeros(volume.pixels.shape, bool)
    mask[where] = True
    with pytest.warns(UndefinedFeatureWarning, match="are NaN, as "):
        row = IBSIExtractor().fit_transform([volume.replace(mask=mask)])[0]
    found = pd.Series(row, skt.ibsi_features().index)
    assert found[undefined.split()].isna().all()
    assert np.isfinite(found.filter(regex="^(rlm|szm|dzm|ngl|ivh|loc|morph_volume)")).all()
    assert not np.isinf(found).any()


def test_a_flat_roi(volume):
    with pytest.warns(UndefinedFeatureWarning, match="'morph' features"):
        found = pd.Series(features(IBSIExtractor(), volume.replace(pixels=volume.pixels * 0 + 7)))
    assert found.index[found.isna()].tolist() == ["morph_moran_i", "morph_geary_c"]
    assert found[["ngt_coarseness_3D", "cm_corr_3D_avg", "szm_glnu_3D"]].tolist() == [1e6, 1, 1]


def test_the_ibsi_recipe_classifies_volumes(rng):
    y = np.arange(20) % 2
    images = [
        Image(
            ndimage.gaussian_filter(rng.normal(size=(8, 10, 10)), 0.5 + label),
            ball(8, 10, 10),
            (2, 1, 1),
        )
        for label in y
    ]
    result = skt.evaluate(skt.make_ibsi_pipeline(1.5), images, y)
    assert result.metrics.estimate["auc"] > 0.9
    assert result.selection_frequency["cm_sum_avg_3D_avg"] == 0  # twice the joint average


def test_a_module_and_a_row_make_a_new_family(volume, monkeypatch, request):
    def forget():
        for remembered in (table_of_features.prefixes, table_of_features.tags, all_families):
            remembered.cache_clear()

    rows = [*table_of_features._rows(), {"tag": "top_level"}]
    new = Family("highest", "", "", lambda roi: [roi.levels.of_pixels.max()], is_texture=True)
    monkeypatch.setattr(table_of_features, "_rows", lambda: rows)
    module = types.SimpleNamespace(FAMILY=new)
    monkeypatch.setitem(sys.modules, "sktexture.features.families.top", module)
    request.addfinalizer(forget)
    forget()
    for families in (None, "highest", "top", "texture"):
        assert features(IBSIExtractor(families, levels=5), volume)["top_level_3D"] == 5


def test_only_texture_limits_the_levels_to_4096():
    X = [np.array([[1, 9, 30_000]])]
    assert features(IBSIExtractor("ih", bin_width=5), X[0])["ih_max"] == 6000
    with pytest.raises(ValueError, match="6000 grey levels .* limit of 4096"):
        IBSIExtractor(["ih", "cm"], bin_width=5).fit_transform(X)
