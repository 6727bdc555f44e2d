"""Outlines from ImageJ, QuPath and LabelMe, and images that another library has read."""

import json
import zipfile
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
import roifile
import SimpleITK as sitk
import tifffile
from dicom_files import series, structure_set
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import grid_points_in_poly

import sktexture as skt
from sktexture.exceptions import ImageError, ReadError, SizeLimitError, SktextureError
from sktexture.io.outlines.polygons import pixels_in

# Random shapes, and the pixels that ImageJ 1.53t filled for them. In turn: a polygon, a freehand
# outline between pixels, an oval, a rectangle, a rectangle with a hole, and an oval between pixels.
IMAGEJ = Path(__file__).with_name("drawn_in_imagej.zip")
SQUARE, HOLE = [[2, 1], [10, 1], [10, 7], [2, 7], [2, 1]], [[4, 3], [6, 3], [6, 5], [4, 5], [4, 3]]


@pytest.fixture
def picture(tmp_path):
    skt.write_image(np.zeros((30, 40), np.uint8), tmp_path / "a.png")
    return tmp_path / "a.png"


def saved(folder, content, name="a.json"):
    (folder / name).write_text(json.dumps(content))
    return folder / name


def feature(rings, name=None, kind="Polygon", **more):
    about = {"objectType": "annotation", "classification": name and {"name": name}}
    geometry = {"type": kind, "coordinates": rings} | more
    return {"type": "Feature", "geometry": geometry, "properties": about}


@given(st.lists(st.tuples(st.integers(-4, 24), st.integers(-4, 24)), min_size=3, max_size=9))
def test_a_polygon_is_filled_as_scikit_image_fills_it(corners):
    outline = np.array(corners) / 2
    expected = grid_points_in_poly((9, 11), outline, binarize=False)
    found = pixels_in((9, 11), outline)
    # It takes an edge that is passed twice for none.
    assert ((found > 0) == (expected > 0))[(found != 2) | (expected > 0)].all()
    assert (found[expected > 1] == 2).all()


def test_imagejs_own_pixels(picture):
    for k, expected in enumerate(np.load(IMAGEJ)["filled"]):
        found = skt.read_image(picture, IMAGEJ, f"shape {k}").mask
        assert np.sum(found != expected) <= (2 if k % 6 == 4 else 0), k


def test_unnamed_rois_of_a_set_mark_their_slices(tmp_path):
    skt.write_image(np.zeros((5, 12, 12), np.uint8), tmp_path / "stack.tif")
    rois = [
        roifile.ImagejRoi.frompoints(SQUARE, name=f"000{z + 1}-0004-0006", position=z)
        for z in (1, 2)
    ]
    roifile.roiwrite(tmp_path / "RoiSet.zip", rois)
    mask = skt.read_image(tmp_path / "stack.tif", tmp_path / "RoiSet.zip").mask
    assert mask.sum(axis=(1, 2)).tolist() == [0, 48, 48, 0, 0]
    roifile.ImagejRoi.frompoints(SQUARE).tofile(tmp_path / "a.roi")
    with pytest.raises(ReadError, match="names no slice"):
        skt.read_image(tmp_path / "stack.tif", tmp_path / "a.roi")


def test_geojson_with_holes_classes_and_lines(picture):
    far = [[[[20, 20], [23, 20], [23, 22], [20, 22]]]]
    features = [
        feature([SQUARE, HOLE], "Tumor"),
        feature(far, "Tumor", "MultiPolygon"),
        feature([HOLE], "Stroma"),
        feature(SQUARE, "Ruler", "LineString"),
    ]
    file = saved(picture.parent, {"type": "FeatureCollection", "features": features}, "a.geojson")
    expected = np.zeros((30, 40), bool)
    expected[1:7, 2:10], expected[3:5, 4:6], expected[20:22, 20:23] = True, False, True
    np.testing.assert_array_equal(skt.read_image(picture, file, "tumor").mask, expected)
    with pytest.raises(ReadError, match=r"2 labels: 1 \('Tumor'\), 2 \('Stroma'\)"):
        skt.read_image(picture, file)


@pytest.mark.parametrize(
    ("kind", "points", "area"),
    [
        ("polygon", SQUARE[:4], 9 * 7),
        ("rectangle", [[10.6, 7.2], [2.9, 1]], 9 * 7),
        ("circle", [[9, 9], [10, 9]], 5),
    ],
)
def test_labelme_counts_the_outline_as_inside(picture, kind, points, area):
    shapes = [
        {"label": "a", "shape_type": kind, "points": points},
        {"label": "b", "shape_type": "point", "points": [[1, 1]]},
    ]
    file = saved(picture.parent, {"shapes": shapes, "imageHeight": 30, "imageWidth": 40})
    assert skt.read_image(picture, file).mask.sum() == area


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"shapes": [], "imageHeight": 60, "imageWidth": 80}, "drawn on a picture of"),
        (feature([np.add(SQUARE, 900).tolist()]), "outside the image"),
        (feature([[[0, 0], [1e300, 0], [1, 1]]]), "damaged"),
        (feature([1, 1], kind="Point"), "no outline"),
        ({"EchoTime": 3}, "neither GeoJSON"),
    ],
)
def test_outlines_that_do_not_fit_are_named(picture, content, message):
    with pytest.raises(ReadError, match=message):
        skt.read_image(picture, saved(picture.parent, content))


def test_huge_outlines_are_refused(picture):
    with zipfile.ZipFile(picture.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("a.roi", bytes(60_000_000))
    zigzag = feature([[[k % 40, 30 * (k % 2)] for k in range(400_000)]])
    for path in (picture.with_suffix(".zip"), saved(picture.parent, zigzag)):
        with pytest.raises(SizeLimitError):
            skt.read_image(picture, path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_outlines_give_a_mask_or_our_error(picture, rng):
    with zipfile.ZipFile(IMAGEJ) as file:
        samples = [(".roi", file.read(f"shape {k}.roi")) for k in range(6)]
    samples.append((".geojson", json.dumps(feature([SQUARE, HOLE], "a")).encode()))
    samples.append((".json", json.dumps({"shapes": [{"label": "a", "points": SQUARE}]}).encode()))
    outcomes = set()
    for ending, whole in samples * 60:
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(len(data), size=2)] = rng.choice([0, 49, 57, 101, 127, 128, 255], 2)
        picture.with_suffix(ending).write_bytes(
            data[: rng.choice([len(data), rng.integers(len(data))], p=[0.8, 0.2])].tobytes()
        )
        try:
            outcomes.add(skt.read_image(picture, picture.with_suffix(ending)).mask.shape)
        except SktextureError:
            outcomes.add("refused")
    assert outcomes == {(30, 40), "refused"}


def test_outlines_beside_images_are_their_masks_but_a_converters_json_is_not(tmp_path):
    for name in ("a/1", "b/2"):
        skt.write_image(np.eye(12), tmp_path / f"{name}.tif")
        saved(tmp_path, {"EchoTime": 3}, f"{name}.json")
    saved(tmp_path, feature([SQUARE]), "a/1.geojson")
    roifile.ImagejRoi.frompoints(HOLE).tofile(tmp_path / "b/2.roi")
    assert [image.mask.sum() for image in skt.load_study(tmp_path).images] == [48, 4]


@pytest.mark.parametrize("library", ["SimpleITK", "nibabel", "pydicom"])
def test_an_object_is_read_as_its_file_is(library, tmp_path, rng):
    series(tmp_path / "ct", rng.integers(0, 999, (3, 8, 9), np.uint16), [0, -2, -4])
    square = [(1.5, 1, -2), (10.5, 1, -2), (10.5, 7, -2), (1.5, 7, -2)]
    expected = skt.read_image(tmp_path / "ct", structure_set(tmp_path / "rs", {"GTV": [square]}))
    skt.write_image(expected, tmp_path / "a.nii")
    skt.write_mask(expected, tmp_path / "m.nii")
    if library == "pydicom":
        given = (
            list(map(pydicom.dcmread, (tmp_path / "ct").iterdir())),
            pydicom.dcmread(tmp_path / "rs"),
        )
    else:
        read = sitk.ReadImage if library == "SimpleITK" else nibabel.load
        given = read(tmp_path / "a.nii"), read(tmp_path / "m.nii")
        assert skt.as_images([given[0]])[0].spacing == (2, 2, 3)
        with pytest.raises(ImageError, match="read_image"):
            skt.Image(given[0])
    found = skt.read_image(*given)
    np.testing.assert_array_equal(found.pixels, expected.pixels)
    np.testing.assert_array_equal(found.mask, expected.mask)
    assert (found.spacing, found.geometry, found.source) == (
        expected.spacing,
        expected.geometry,
        None,
    )


def test_an_array_that_carries_a_place_is_not_stripped_of_it():
    class MetaTensor(np.ndarray):
        affine = np.eye(4)

    with pytest.raises(ReadError, match="spacing would be lost"):
        skt.as_images([np.zeros((5, 5, 5)).view(MetaTensor)])


def test_an_outline_marks_its_frame_of_a_film(tmp_path):
    film = tmp_path / "film.tif"
    tifffile.imwrite(film, np.zeros((5, 12, 12), np.uint16), imagej=True, metadata={"axes": "TYX"})
    rois = [
        roifile.ImagejRoi.frompoints(SQUARE, name=f"000{t}-0004-0006", z=0, t=t) for t in (1, 3)
    ]
    roifile.roiwrite(tmp_path / "a.zip", rois)
    features = [feature([SQUARE], plane={"z": 0, "t": t}) for t in (1, 3)]
    for file in (tmp_path / "a.zip", saved(tmp_path, features)):
        assert skt.read_image(film, file).mask.any(axis=(1, 2)).tolist() == [0, 1, 0, 1, 0]
        with pytest.raises(ReadError, match="several frames"):
            skt.read_image(film, file, volume=1)


def test_pet_that_simpleitk_has_read_is_not_taken_for_suv():
    image = sitk.Image(4, 4, sitk.sitkUInt8) + 9
    image.SetMetaData("0008|0060", "PT")
    with pytest.raises(ReadError, match="stored unit"):
        skt.read_image(image)
    assert skt.read_image(image, sitk.LabelImageToLabelMap(image), suv=False).mask.all()
