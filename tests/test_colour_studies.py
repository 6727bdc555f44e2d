"""Colour, from the files to the verdict."""

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import SimpleITK
import tifffile
from dicom_files import dicom
from dicom_files import save as save_dicom
from helpers import apply, ball
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import color, data
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import ImageError
from sktexture.image.lazy import MadeImage
from sktexture.workflows.extract import extract_table

SLIDE = data.immunohistochemistry()


def tile(k, side=32):
    return SLIDE[20 + 11 * k :, 30 + 7 * k :][:side, :side]


def picture(k, side=32, **fields):
    return skt.Image(tile(k, side), channel_axis=-1, **fields)


def pale(seed=0):
    pixels = np.random.default_rng(seed).integers(200, 225, (32, 32, 1), "u1").repeat(3, 2)
    pixels[4:12, 4:12] = (140, 80, 40)
    return pixels


@pytest.fixture
def save(tmp_path):
    def save(*arrays):
        start = len(list(tmp_path.glob("*.png")))
        paths = [str(tmp_path / f"{k}.png") for k in range(start, start + len(arrays))]
        for path, array in zip(paths, arrays, strict=True):
            PIL.Image.fromarray(array).save(path)
        return paths

    return save


def noise(n):
    return list(np.random.default_rng(1).integers(0, 256, (n, 32, 32, 3), "u1"))


def test_the_brightness_is_pillows():
    expected = np.asarray(PIL.Image.fromarray(tile(0)).convert("L"))
    assert_allclose(picture(0).pixels.astype(int), expected, atol=1)
    assert np.mean(picture(0).pixels == expected) > 0.99


def test_a_batch_says_where_its_channels_are():
    batch = np.stack(noise(2))
    for X, axis in [(batch, -1), (batch.transpose(0, 3, 1, 2), 0)]:
        assert_array_equal(skt.as_images(X, channel_axis=axis)[1].rgb, batch[1])
        for form in (X, list(X)):
            with pytest.raises(ImageError, match="channel_axis"):
                skt.HistogramStats().fit(form)
    with pytest.raises(ImageError, match="no axis of red"):
        skt.Image(batch[0], channel_axis=0)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.dcm", "a.npy"])
def test_files_keep_their_colours(name, tmp_path):
    (colours,) = noise(1)
    skt.write_image(skt.Image(colours, spacing=0.5, channel_axis=-1), tmp_path / name)
    assert_array_equal(skt.read_image(tmp_path / name).rgb, colours)
    if name != "a.npy":
        other = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(tmp_path / name))
        assert_array_equal(other.squeeze(), colours)


@pytest.mark.parametrize("name", ["series", "a.dcm", "a.tif"])
def test_so_do_volumes(name, tmp_path):
    colours = np.stack(noise(4))
    skt.write_image(skt.Image(colours, spacing=(2, 1, 1), channel_axis=-1), tmp_path / name)
    assert_array_equal(skt.read_image(tmp_path / name).rgb, colours)


def test_a_format_without_colour_does_not_drop_it(tmp_path):
    with pytest.raises(ImageError, match="in_grey"):
        skt.write_image(picture(0), tmp_path / "a.nii")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("channel", "convert", "place"),
    [
        ("blue", np.asarray, 2),
        ("a", color.rgb2lab, 1),
        ("saturation", color.rgb2hsv, 1),
        ("hematoxylin", color.rgb2hed, 0),
        ("dab", color.rgb2hed, 2),
    ],
)
def test_channels_are_scikit_images(channel, convert, place):
    found = apply(skt.ChannelSelector(channel), picture(1, mask=ball(32, 32)))
    assert_allclose(found.pixels, convert(tile(1))[..., place], atol=1e-9)
    assert found.rgb is None
    assert_array_equal(found.mask, ball(32, 32))


@pytest.mark.parametrize("scaled", [tile(1) / 255, tile(1) * 1.0, tile(1) * np.uint16(257)])
def test_the_depth_does_not_change_a_colour(scaled):
    found = apply(skt.ChannelSelector("b"), skt.Image(scaled, channel_axis=-1))
    assert_allclose(found.pixels, color.rgb2lab(tile(1))[..., 2], atol=1e-9)


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3), st.floats(0.6, 2))
def test_colours_stay_with_their_pixels(order, signs, size):
    colours = np.random.default_rng(0).random((4, 6, 5, 3))
    image = skt.Image(colours, spacing=(2, 1, 1), channel_axis=-1).turned(order, signs)
    moved = apply(skt.Resampler(size), image.crop((slice(1, None),) * 3)).take_slice(0)
    assert_allclose(moved.rgb @ [0.299, 0.587, 0.114], moved.pixels, atol=1e-6)


def test_a_pale_tile_follows_its_study(save):
    grey = [one[..., 0] for one in noise(3)]
    for others, n_counted in [(noise(3), 1024), (grey, 960), ([pale(1), pale(2)], 960)]:
        first = skt.as_images(skt.ImageSettler().fit_transform(save(pale(), *others)))[0]
        assert first.roi.sum() == n_counted
        assert (first.rgb is not None) == (n_counted == 1024)


def test_and_is_resampled_like_a_colour_picture(save):
    read = skt.read_image(*save(pale())).replace(spacing=1)
    found = apply(skt.Resampler(0.7), read).in_colour()
    expected = apply(skt.Resampler(0.7), skt.Image(pale(), spacing=1, channel_axis=-1))
    assert_array_equal(found.rgb, expected.rgb)
    assert found.roi.all()


def test_a_mask_on_the_stain_makes_it_a_colour_picture(save):
    image = skt.read_image(*save(pale(), pale()[..., 2] == 40))
    assert_array_equal(image.rgb[image.roi], [(140, 80, 40)] * 64)


@pytest.mark.parametrize("step", [skt.ImageSettler(), skt.MultiscaleExtractor()], ids=repr)
def test_a_mix_is_refused_by_name(step, save):
    colour, grey = save(*noise(3)), save(*(one[..., 0] for one in noise(3)))
    with pytest.raises(ImageError, match=r"(?is)(?=.*grey)(?=.*3\.png)"):
        step.fit_transform([*colour, grey[0]])
    with pytest.raises(ImageError, match=r"(?s)(?=.*true colour)(?=.*0\.png)"):
        step.fit(grey).transform(colour[:1])
    assert len(make_pipeline(skt.ChannelSelector(), step).fit_transform(colour + grey)) == 6


def test_the_default_measures_a_and_b_as_it_does_grey():
    images = [picture(k, mask=ball(32, 32)) for k in range(2)]
    extractor = skt.MultiscaleExtractor(intensity_range=(0, 255)).set_output(transform="pandas")
    table, info = extractor.fit_transform(images), extractor.feature_info()
    grey = extractor.fit_transform([image.in_grey() for image in images])
    pd.testing.assert_frame_equal(table[list(grey)], grey)
    b = [skt.Image(color.rgb2lab(tile(k))[..., 2], ball(32, 32)) for k in range(2)]
    expected = extractor.set_params(intensity_range="roi").fit_transform(b)
    expected = expected.filter(regex="^(?!shape|size|(log|gradient)_[14])")
    assert_allclose(table["lab_b_" + expected.columns], expected, atol=1e-7)
    assert info.loc["lab_a_log_2_hist_mean"].tolist() == ["Statistics", "lab_a_log_2", False]


def test_the_cache_tells_colours_of_one_brightness_apart(tmp_path):
    one = picture(0)
    images = [one, one.replace(rgb=one.rgb[..., ::-1])]
    first, second = skt.MultiscaleExtractor(memory=tmp_path).fit_transform(images)
    assert not np.allclose(first, second)


def test_a_stain_that_follows_the_label_is_no_texture(rng, tmp_path):
    y = np.arange(40) % 2
    tint = y[:, None, None, None] * [14, 0, -14] + rng.normal(0, 2, (40, 1, 1, 3))
    X = skt.as_images((rng.normal(130, 12, (40, 24, 24, 3)) + tint).astype("u1"), channel_axis=-1)
    result = skt.evaluate(skt.make_texture_pipeline(), X, y, groups=np.arange(40))
    assert result.main["estimate"] > 0.95
    assert result.controls["colour"].main["estimate"] > 0.95
    assert not result.beats_baseline
    assert "stained and photographed alike" in str(result)
    loaded = skt.load_model(skt.save_model(result.estimator, tmp_path / "model.skops"))
    assert_array_equal(loaded.predict_proba(X), result.estimator.predict_proba(X))


def test_the_denoiser_gains_by_taking_colour_apart(rng):
    clean = ndimage.gaussian_filter(SLIDE[:96, :96] * 1.0, (0.7, 0.7, 0))
    noisy = clean + rng.normal(0, 15, clean.shape)
    together = skt.denoise_lpgpca(noisy, channel_axis=-1)
    each = np.dstack([skt.denoise_lpgpca(noisy[..., k]) for k in range(3)])
    assert np.std(together - clean) < 0.9 * np.std(each - clean) < 8
    assert_array_equal(apply(skt.LPGPCADenoiser(), skt.Image(noisy, channel_axis=-1)).rgb, together)


def test_the_commands_keep_a_pale_tiles_colours(save, tmp_path):
    paths = save(pale(), *noise(4), noise(1)[0][..., 0])
    pd.DataFrame({"path": paths}).to_csv(table := tmp_path / "cases.csv", index=False)
    with pytest.warns(UserWarning, match="grey images and colour pictures apart"):
        rows = extract_table(skt.load_study(table), "auto", None, None, None, None, False)
    assert rows["lab_a_stat_mean"][0] == pytest.approx(color.rgb2lab(pale())[..., 1].mean())
    problems = skt.check_study(skt.load_study(table)).problem
    assert ["It is grey" in text for text in problems] == [False] * 5 + [True]
    for path in paths[:2]:
        assert main(["denoise", path, "-o", f"{path}.out.png", "-q"]) == 0
        before, after = (np.asarray(PIL.Image.open(file)) for file in (path, f"{path}.out.png"))
        assert_allclose(after[4:12, 4:12].mean((0, 1)), before[4:12, 4:12].mean((0, 1)), atol=20)


def test_plots_show_the_colours():
    shown = skt.plot_roi(picture(0)).figure_.axes[0].images[0].get_array()
    assert_allclose(shown, tile(0) / 255)


def test_labels_can_be_joined_by_commas(save):
    labels = np.uint8(np.arange(1024).reshape(32, 32) % 4)
    assert_array_equal(skt.read_image(*save(tile(0), labels), "1, 3").mask, labels % 2)


def test_a_missing_extra_is_named_before_any_image_is_read(monkeypatch):
    monkeypatch.setattr("sktexture.features.network.weights.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"sktexture\[deep\]"):
        skt.evaluate(skt.make_deep_pipeline(), [f"{k}.png" for k in range(20)], [0, 1] * 10)


def test_a_block_apart_gets_half_of_the_variance(rng):
    X = pd.DataFrame(rng.normal(size=(30, 6)), columns=[*"abcd", "net_1", "t1__net_2"])
    variances = skt.EvidenceWeighter(apart="net_").fit_transform(X, np.arange(30) % 2).var(axis=0)
    assert_allclose([variances[:4].sum(), variances[4:].sum()], 0.5)


def test_calipers_that_jpeg_has_smeared_are_still_marks(tmp_path):
    marked = np.dstack([data.camera()[300:364, 200:264]] * 3)
    for y, x in [(15, 16), (47, 48)]:
        marked[y, x - 3 : x + 4] = marked[y - 3 : y + 4, x] = (255, 255, 0)
    PIL.Image.fromarray(marked).save(tmp_path / "a.jpg")
    image = skt.read_image(tmp_path / "a.jpg")
    assert image.is_colour is None
    assert image.padding.mean() > 0.1
    assert not apply(skt.ChannelSelector(), image).roi[15, 16]


def test_twelve_bits_in_sixteen_are_not_dark_but_a_dark_picture_is():
    twelve, dark = (skt.Image(tile(1) * np.uint16(k), channel_axis=-1) for k in (16, 10))
    assert_allclose(twelve.shown(), tile(1) / 255, atol=0.005)
    deep = [skt.Image(tile(k) * np.uint16(257), channel_axis=-1) for k in range(3)]
    settled = skt.ImageSettler().fit(deep).transform([dark])[0, 0]
    assert_allclose(settled.shown(), tile(1) / 255 * 10 / 257)


def test_each_step_and_extract_give_a_dark_picture_the_white_of_the_others(tmp_path):
    arrays = [*(tile(k) * np.uint16(gain) for k, gain in enumerate([257, 20, 10])), tile(3)]
    paths = [tmp_path / f"{k}.tif" for k in range(4)]
    for path, array in zip(paths, arrays, strict=True):
        tifffile.imwrite(path, array, photometric="rgb")
    expected = [color.rgb2lab(array)[..., 1].mean() for array in arrays]
    channels = skt.ChannelSelector("a").fit_transform(paths)[:, 0]
    assert_allclose([one.pixels.mean() for one in channels], expected)
    features = skt.MultiscaleExtractor().set_output(transform="pandas").fit_transform(paths)
    assert_allclose(features["lab_a_stat_mean"], expected, rtol=1e-5)
    pd.DataFrame({"path": paths}).to_csv(table := tmp_path / "cases.csv", index=False)
    assert main(["extract", str(table), "-o", str(tmp_path / "x.csv"), "-q", "-j", "1"]) == 0
    assert_allclose(pd.read_csv(tmp_path / "x.csv")["lab_a_stat_mean"], expected, rtol=1e-5)


@pytest.mark.parametrize("bits", [10, 14, 16])
def test_dicom_states_its_white_and_a_denoised_copy_keeps_it(bits, tmp_path):
    dim = (tile(1) / 510 * (2**bits - 1)).round().astype(np.uint16)
    save_dicom(dicom(dim, bits, "RGB", Modality="XC"), tmp_path / "in/a.dcm")
    assert_allclose(skt.read_image(tmp_path / "in/a.dcm").shown(), tile(1) / 510, atol=1e-3)
    assert main(["denoise", str(tmp_path / "in"), str(tmp_path / "out"), "--sigma", "1"]) == 0
    assert_allclose(skt.read_image(tmp_path / "out/a.dcm").shown(), tile(1) / 510, atol=0.01)


@pytest.mark.parametrize("ending", ["png", "tif"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_what_is_transparent_stays_so_in_a_denoised_copy(mode, ending, tmp_path):
    shown = ball(32, 32)
    cut_out = PIL.Image.fromarray(np.dstack([tile(1), shown * np.uint8(255)])).convert(mode)
    cut_out.save(source := tmp_path / "a.png")
    target = tmp_path / f"b.{ending}"
    assert main(["denoise", str(source), str(target), "--fast"]) == 0
    before, after = skt.read_image(source), skt.read_image(target)
    assert_array_equal(after.roi, shown)
    assert after.is_colour == (mode == "RGBA")
    assert after.pixels[shown].mean() == pytest.approx(before.pixels[shown].mean(), abs=1)
    skt.write_image(after.replace(spacing=0.5), tmp_path / "c.tif")
    assert_array_equal(skt.read_image(tmp_path / "c.tif").roi, shown)


def test_padding_that_has_values_keeps_them_in_a_picture(tmp_path):
    skt.write_image(skt.Image(tile(1)[..., 0], padding=~ball(32, 32)), tmp_path / "a.png")
    assert_array_equal(PIL.Image.open(tmp_path / "a.png"), tile(1)[..., 0])


def test_a_tiff_of_luma_and_chroma(tmp_path):
    (colours,) = noise(1)
    PIL.Image.fromarray(colours).convert("YCbCr").save(tmp_path / "a.tif")
    assert_allclose(skt.read_image(tmp_path / "a.tif").rgb.astype(int), colours, atol=3)


def test_pictures_that_differ_only_in_colour_are_no_copies():
    study = skt.simulate_study(3, size=32)
    for k, colours in enumerate(noise(len(study))):
        study.X.loc[k, "image"] = skt.Image(np.ones((32, 32)), rgb=colours)
    assert not skt.check_study(study).problem.any()


def test_extract_says_when_it_left_marks_out(save, tmp_path):
    pd.DataFrame({"path": save(pale())}).to_csv(table := tmp_path / "cases.csv", index=False)
    rows = extract_table(skt.load_study(table), "auto", None, None, None, None, False)
    assert "taken for grey" in rows.warning[0]


@pytest.mark.parametrize("step", [skt.HistogramStats(), skt.CaseFeatures(skt.GLCMExtractor())])
def test_an_extractor_by_itself_settles_a_pale_tile(step, save):
    faint, stained, grey = save(pale(), *noise(1), pale()[..., 0])
    read = skt.read_image(faint)
    for other, meant in [(stained, read.in_colour()), (grey, read)]:
        files = [faint, other, other]
        expected = np.asarray(step.fit_transform([meant]))[0]
        for X in (files, [skt.read_image(file) for file in files]):
            assert_array_equal(np.asarray(step.fit_transform(X))[0], expected)


def test_pyradiomics_is_fitted_on_picture_files(save):
    paths, step = save(*noise(2)), skt.PyRadiomicsExtractor({"featureClass": {"firstorder": []}})
    expected = step.fit_transform([skt.read_image(path) for path in paths])
    assert_array_equal(clone(step).fit_transform(paths), expected)


@pytest.mark.parametrize(
    ("step", "n_reads"),
    [(skt.MultiscaleExtractor(), 1), (skt.StableFeatures(skt.MultiscaleExtractor(scales=1)), 2)],
)
@pytest.mark.filterwarnings("ignore:Stability cannot be judged")
def test_colour_is_settled_without_another_reading(step, n_reads):
    reads = []
    X = [MadeImage(lambda k=k: reads.append(k) or picture(k), str(k)) for k in range(3)]
    assert step.fit(X).colour_
    assert sorted(reads) == sorted([0, 1, 2] * n_reads)


def test_the_maps_of_a_pale_tile_cover_what_is_measured(save):
    paths = save(pale(), *noise(2))
    step = skt.GLCMExtractor(window=3).fit(paths)
    means = [np.nanmean(values) for values in step.maps(paths[0]).values()]
    assert_allclose(means, step.transform(paths[:1])[0])


def test_the_order_of_the_cases_does_not_settle_the_colour(tmp_path, rng):
    files = [tmp_path / f"{k}.png" for k in range(5)]
    for k, file in enumerate(files):
        PIL.Image.fromarray(rng.integers(0, 255, (9, 9, 3) if k else (9, 9), "u1")).save(file)
    assert [skt.HistogramStats().fit(X).colour_ for X in (files, files[::-1])] == [True, True]
