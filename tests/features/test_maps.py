"""Feature maps, against the extractors on each window."""

import numpy as np
import pytest
import SimpleITK
from helpers import ball
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import SizeLimitError
from sktexture.features.maps import MAPPED


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SktextureWarning")  # of tiny windows
@pytest.mark.parametrize(
    ("spacing", "aggregation"), [((1, 1), "2D_avg"), ((1, 1, 1), "3D_avg"), ((1, 4, 1), "2D_avg")]
)
@settings(max_examples=8)
@given(seed=st.integers(0, 999), radius=st.integers(1, 2), n_levels=st.sampled_from([2, 7, 300]))
def test_each_map_equals_the_extractor_on_its_window(spacing, aggregation, seed, radius, n_levels):
    rng, shape = np.random.default_rng(seed), (5, 6, 7)[-len(spacing) :]
    pixels, mask = (
        rng.integers(n_levels, size=shape) + 0.5,
        rng.random(shape) < rng.choice([0.3, 0.9]),
    )
    pixels.flat[:2], mask.flat[:2] = (0, n_levels), True
    maps = skt.feature_maps(skt.Image(pixels, mask, spacing), radius=radius, levels=n_levels)
    found = np.array([one.pixels for one in maps.values()])
    assert np.isnan(found[:, ~mask]).all()
    extractor = skt.IBSIExtractor(
        MAPPED, aggregation=aggregation, levels=n_levels, intensity_range=(0, n_levels)
    )
    for centre in rng.permutation(np.argwhere(mask))[:4]:
        reach = radius * (np.array(spacing) == 1)
        window = tuple(map(slice, np.maximum(centre - reach, 0), centre + reach + 1))
        row = extractor.fit_transform([skt.Image(pixels[window], mask[window], spacing)])[0]
        assert_allclose(found[:, *centre], row, rtol=1e-9, atol=1e-7)


def test_only_what_is_asked_for_is_mapped_and_threads_change_nothing(head_ct):
    image = skt.Image(head_ct.pixels[200:260, 200:260], ball(60, 60))
    maps = skt.feature_maps(image, ["ngtdm", "cm_contrast"], n_jobs=2)
    assert list(maps)[4:] == ["ngt_strength", "cm_contrast"]
    assert_array_equal(maps["cm_contrast"].pixels, skt.feature_maps(image)["cm_contrast"].pixels)
    with pytest.raises(ValueError, match="not 'morph'"):
        skt.feature_maps(image, "morph")


def test_a_large_scan_costs_nothing_and_a_large_request_is_refused():
    scan, mask = np.broadcast_to(np.int16(7), (200, 400, 400)), np.zeros((200, 400, 400), bool)
    mask[9:12, 9:12, 9:12] = True
    assert (
        sum(one.values.nbytes for one in skt.feature_maps(skt.Image(scan, mask)).values()) < 30_000
    )
    with pytest.raises(SizeLimitError, match="fewer features"):
        skt.feature_maps(skt.Image(scan))


def test_the_command_writes_maps_that_lie_on_the_scan(tmp_path, rng, monkeypatch):
    monkeypatch.setattr("sktexture.workflows.maps._WRITTEN_WHOLE", 100)
    pixels, mask = (
        rng.integers(200, size=(6, 30, 32)).astype(np.int16),
        np.zeros((6, 30, 32), np.uint8),
    )
    mask[2:5, 18:24, 12:17] = 1
    for name, array in {"scan": pixels, "mask": mask}.items():
        image = SimpleITK.GetImageFromArray(array)
        image.SetSpacing((1, 1.1, 1.2))
        image.SetDirection((0, 1, 0, -1, 0, 0, 0, 0, 1))
        SimpleITK.WriteImage(image, str(tmp_path / f"{name}.nrrd"))
    (tmp_path / "p.yaml").write_text("featureClass: {firstorder: [Maximum]}")
    command = [
        "maps",
        str(tmp_path / "scan.nrrd"),
        "--mask",
        str(tmp_path / "mask.nrrd"),
        "-q",
        "-o",
        str(tmp_path / "out"),
    ]
    assert main([*command, "--features", "stat_max"]) == 0
    assert main([*command, "--features", "stat_max"]) == 2
    assert main([*command, "--params", str(tmp_path / "p.yaml"), "--overwrite"]) == 0
    expected = ndimage.maximum_filter(pixels * mask, 3)
    for name in ("stat_max", "original_firstorder_Maximum"):
        written = SimpleITK.ReadImage(str(tmp_path / f"out/{name}.nii.gz"))
        on_scan = SimpleITK.Resample(written, image, interpolator=SimpleITK.sitkNearestNeighbor)
        assert written.GetSize() != image.GetSize()
        assert_array_equal(SimpleITK.GetArrayFromImage(on_scan)[mask > 0], expected[mask > 0])
    assert (tmp_path / "out/maps.png").exists()


def test_the_plot_shows_the_map_within_the_roi(rng):
    image = skt.Image(rng.random((3, 9, 9)), ball(3, 9, 9))
    values = skt.feature_maps(image, "stat_mean")["stat_mean"]
    assert_array_equal(
        skt.plot_map(values, image).ax_.images[1].get_array().filled(np.nan), values.pixels[1]
    )
