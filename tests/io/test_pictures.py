import numpy as np
import PIL.Image
import pytest
import SimpleITK
import tifffile
from helpers import ball
from numpy.testing import assert_array_equal
from PIL import ImageOps

import sktexture as skt
from sktexture import read_image
from sktexture.exceptions import ReadError, ReadWarning

GREY = np.arange(40 * 48).reshape(40, 48).astype(np.uint8)
DISC = ball(40, 48)


@pytest.fixture
def save(tmp_path):
    def save(picture, name="image.png", **options):
        picture = PIL.Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
        picture.save(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_16_bit_values_are_unchanged(name, save):
    pixels = np.array([[0, 200, 1000, 60000]], np.uint16)
    assert_array_equal(read_image(save(pixels, name)).pixels, pixels)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P"])
def test_grey_saved_as_colour(mode, save):
    assert_array_equal(read_image(save(PIL.Image.fromarray(GREY).convert(mode))).pixels, GREY)


def test_true_and_deep_colour_are_kept(save, tmp_path):
    colours = np.dstack([GREY, GREY, ~GREY])
    assert_array_equal(read_image(save(colours)).rgb, colours)
    deep = SimpleITK.GetImageFromArray(np.full((4, 4, 3), 1000, np.uint16), isVector=True)
    SimpleITK.WriteImage(deep, tmp_path / "deep.png")
    assert_array_equal(read_image(tmp_path / "deep.png").pixels, np.full((4, 4), 1000))


def test_masks_as_people_draw_them(save):
    on, black, full = DISC * np.uint8(255), GREY * 0, GREY * 0 + 255
    for mask in [
        DISC,
        on // 51,
        np.dstack([on, black, black, full]),
        np.dstack([black] * 3 + [on]),
        np.dstack([full] * 3 + [on | 40]),  # a faint halo
    ]:
        assert_array_equal(read_image(save(GREY), save(mask, "mask.png")).mask, DISC)
    palette = PIL.Image.fromarray(DISC + np.uint8(1)).convert("P")
    palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    assert_array_equal(read_image(save(GREY), save(palette, "mask.png"), 2).mask, DISC)
    with pytest.warns(ReadWarning, match="JPEG"):
        assert_array_equal(read_image(save(GREY), save(on, "mask.jpg")).mask, DISC)
    with pytest.raises(ReadError, match="(?s)mask.png.*40 x 48.*48 x 40"):
        read_image(save(GREY), save(on.T, "mask.png"))


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_pixels_stay_in_their_stored_order(name, orientation, save):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    path, drawn = save(GREY, name, exif=exif), GREY > 200
    assert_array_equal(read_image(path).pixels, GREY)
    assert_array_equal(read_image(path, save(drawn, "m.png", exif=exif)).mask, drawn)
    shown = ImageOps.exif_transpose(PIL.Image.open(save(drawn, "m.png", exif=exif)))
    if orientation < 5:
        with pytest.raises(ReadError, match=f"orientation tags {orientation} and 1"):
            read_image(path, save(shown, "shown.png"))
    else:  # the shape tells how it was drawn
        assert_array_equal(read_image(path, save(shown, "shown.png")).mask, drawn)
        assert_array_equal(read_image(path, save(drawn, "stored.png")).mask, drawn)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i1", "i2", "i4", "u4", "f4", "f8"])
def test_a_multi_page_tiff_is_a_volume(dtype, tmp_path):
    volume = (np.arange(60).reshape(2, 5, 6) - 9).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", volume, photometric="minisblack")
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, volume)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_is_inverted_at_any_depth(dtype, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY.astype(dtype), photometric="miniswhite")
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, ~GREY.astype(dtype))


def test_a_missing_file_and_a_misnamed_one(save, tmp_path):
    with pytest.raises(FileNotFoundError, match="gone.png"):
        read_image(tmp_path / "gone.png")
    assert_array_equal(read_image(save(GREY, "a.jpg", format="PNG")).pixels, GREY)


def test_label_1_stands_for_the_white_of_a_binary_mask_alone(tmp_path):
    for value in (255, 2):
        PIL.Image.fromarray(np.eye(4, dtype="u1") * value).save(tmp_path / f"{value}.png")
    image = skt.read_image(tmp_path / "2.png", tmp_path / "255.png", label=1)
    assert image.mask.tolist() == np.eye(4, dtype=bool).tolist()
    with pytest.raises(ReadError, match="no label '1'"):
        skt.read_image(tmp_path / "255.png", tmp_path / "2.png", label=1)
