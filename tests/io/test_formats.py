"""Values, shape and spacing are what a file states, whichever program wrote it."""

import gzip
import tracemalloc
import zlib

import highdicom
import nibabel
import nrrd
import numpy as np
import PIL.Image
import pydicom
import pytest
import SimpleITK
import tifffile
from dicom_files import series
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.sr.codedict import codes
from scipy.spatial.transform import Rotation

from sktexture import read_image, write_image
from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.io.formats.suffixes import is_in_two_files

VOLUME = np.random.default_rng(0).integers(0, 200, (5, 16, 18)).astype(np.uint16)
GREY = VOLUME[0].astype(np.uint8)


def itk_file(path, array, affine, compress=False):
    image, sizes = SimpleITK.GetImageFromArray(array), np.linalg.norm(affine[:3, :3], axis=0)
    image.SetSpacing(sizes)
    image.SetOrigin(affine[:3, 3])
    image.SetDirection((affine[:3, :3] / sizes).ravel())
    SimpleITK.WriteImage(image, path, compress)
    return path


def stored_another_way(array, affine, rng):
    file = nibabel.Nifti1Image(array.T, affine)
    file = file.as_reoriented(np.c_[rng.permutation(3), rng.choice([-1, 1], 3)])
    return np.ascontiguousarray(np.asarray(file.dataobj).T), file.affine


@pytest.mark.parametrize("seed", range(6))
def test_every_writer_in_any_orientation_gives_the_same_roi(seed, tmp_path):
    rng = np.random.default_rng(seed)
    mask = (rng.random(VOLUME.shape) < 0.2).astype(np.uint8)
    axes, sizes = Rotation.random(random_state=seed).as_matrix(), rng.uniform(0.5, 3, 3).round(2)
    affine = nibabel.affines.from_matvec(axes * sizes, rng.uniform(-200, 200, 3))

    def files(array, stem):
        paths = [
            itk_file(tmp_path / (stem + end), *stored_another_way(array, affine, rng), seed % 2 > 0)
            for end in (".mha", ".mhd", ".nrrd", ".nii")
        ]
        turned, own = stored_another_way(array, affine, rng)
        paths.append(tmp_path / f"{stem}.nii.gz")
        nibabel.save(nibabel.Nifti1Image(turned.T, np.diag([-1, -1, 1, 1]) @ own), paths[-1])
        return paths

    positions = [(affine @ [0, 0, k, 1])[:3].round(6) for k in range(len(VOLUME))]
    blank = ["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate"]
    tags = dict.fromkeys([*blank, "StudyTime"], "") | {"FrameOfReferenceUID": "1.5"}
    plane = axes.T[:2].ravel().round(8)
    ct = series(tmp_path / "ct", VOLUME, positions, plane, sizes[1::-1], SliceThickness=1, **tags)
    slices = [pydicom.dcmread(path) for path in sorted(ct.iterdir())]
    segment = highdicom.seg.SegmentDescription(1, "a", codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
    options = {}
    if seed % 2:
        palette = highdicom.PaletteColorLUTTransformation.from_colors(["black", "red"], 0, "1.8")
        options["palette_color_lut_transformation"] = palette
    kind = "LABELMAP" if options else "BINARY"
    highdicom.seg.Segmentation(
        slices, mask, kind, [segment], "1.6", 1, "1.7", 1, "m", "m", "1", "1", **options
    ).save_as(tmp_path / "seg.dcm")
    masks = [*files(mask, "m"), tmp_path / "seg.dcm"]
    images = [read_image(path, one) for path in [*files(VOLUME, "i"), ct] for one in masks]
    for image in images:
        assert_array_equal(image.pixels[image.roi], images[0].pixels[images[0].roi])
    for name, array in [("i.tif", VOLUME), ("m.tif", mask > 0)]:
        tifffile.imwrite(tmp_path / name, array, byteorder="<>"[seed % 2], compression="zlib")
    for image in (images[0], read_image(tmp_path / "i.tif", tmp_path / "m.tif")):
        assert_array_equal(np.sort(image.pixels[image.roi]), np.sort(VOLUME[mask > 0]))


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha", ".mhd"])
@pytest.mark.parametrize("n_slices", [1, 5])
def test_a_written_file_lies_as_its_source(ending, n_slices, tmp_path):
    affine = np.array([[0, 0, -4, 5], [1, 0, 0, 6], [0, -2, 0, 7], [0, 0, 0, 1.0]])
    source = itk_file(tmp_path / f"a{ending}", VOLUME[:n_slices], affine)
    write_image(read_image(source), tmp_path / f"b{ending}")
    before, after = (SimpleITK.ReadImage(tmp_path / f"{stem}{ending}") for stem in "ab")
    assert_array_equal(SimpleITK.GetArrayFromImage(after), VOLUME[:n_slices])
    for part in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert_allclose(getattr(after, part)(), getattr(before, part)(), atol=1e-5)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha", "a.tif", "a.ome.tif"])
def test_one_volume_of_several(name, tmp_path):
    path, phases = tmp_path / name, np.stack([VOLUME, VOLUME + 7])
    if name.endswith("tif"):
        metadata = {"axes": "ZCYX"}
        tifffile.imwrite(path, phases.swapaxes(0, 1), imagej="ome" not in name, metadata=metadata)
    else:
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(phases, isVector=False), path)
    assert_array_equal(read_image(path, volume=1).pixels, VOLUME + 7)
    for volume, message in [(None, "volume=0 to 1"), (2, "no volume=2")]:
        with pytest.raises(ReadError, match=message):
            read_image(path, volume=volume)
    assert_array_equal(read_image(path, path, 7, volume=1).mask, VOLUME == 0)


@pytest.mark.parametrize("compression", ["tiff_lzw", "jpeg", "packbits"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_compressed_tiff_equals_pillow(compression, mode, tmp_path):
    PIL.Image.fromarray(GREY).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with PIL.Image.open(tmp_path / "a.tif") as picture:
        assert_allclose(read_image(tmp_path / "a.tif").pixels, picture.convert("L"), atol=1)


def test_tiff_page_by_page_and_calibrated(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in VOLUME:
            file.write(page)
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, VOLUME)
    tags = {"axes": "ZYX", "cf": 0, "c0": -32768, "c1": 1, "unit": "micron", "spacing": 30}
    tifffile.imwrite(tmp_path / "a.tif", VOLUME, imagej=True, resolution=(2, 4), metadata=tags)
    write_image(read_image(tmp_path / "a.tif"), tmp_path / "ome.tif")
    for image in map(read_image, [tmp_path / "a.tif", tmp_path / "ome.tif"]):
        assert_array_equal(image.pixels, VOLUME - 32768.0)
        assert image.spacing == pytest.approx((0.03, 0.00025, 0.0005))


def test_imagej_polynomials_and_films(tmp_path):
    tags = {"axes": "TYX", "cf": 1, "c0": -5, "c1": 2, "c2": 0.5, "unit": "mm"}
    tifffile.imwrite(tmp_path / "a.tif", VOLUME, imagej=True, resolution=(2, 4), metadata=tags)
    film = read_image(tmp_path / "a.tif")
    assert_array_equal(film.pixels, -5 + 2.0 * VOLUME + 0.5 * VOLUME**2)
    assert (film.spacing, read_image(tmp_path / "a.tif", volume=1).spacing) == (None, (0.25, 0.5))


def test_ome_sizes_are_micrometres_and_a_thumbnail_is_no_slice(tmp_path):
    sizes = {"PhysicalSizeY": 200, "PhysicalSizeX": 500}
    tifffile.imwrite(tmp_path / "a.ome.tif", GREY, metadata=sizes)
    assert read_image(tmp_path / "a.ome.tif").spacing == pytest.approx((0.2, 0.5))
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(GREY, metadata=None)
        file.write(GREY[:3, :7], subfiletype=1, metadata=None)
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, GREY)


def test_metaimage_with_its_rarer_fields(tmp_path):
    (tmp_path / "a.raw").write_bytes(b"junk" + VOLUME.astype("<u2").tobytes())
    (tmp_path / "a.mhd").write_text(
        "NDims = 3\nDimSize = 18 16 5\nElementType = MET_USHORT\nHeaderSize = 4\n"
        "DistanceUnits = cm\nElementSize = 1 2 3\nPosition = 4 5 6\n"
        "ElementToIntensityFunctionSlope = 2\nElementToIntensityFunctionOffset = -9\n"
        "ElementDataFile = a.raw\n"
    )
    image = read_image(tmp_path / "a.mhd")
    assert_array_equal(image.pixels, 2.0 * VOLUME - 9)
    assert (image.spacing, image.geometry.origin) == ((30, 20, 10), (40, 50, 60))


@pytest.mark.parametrize(
    "fields",
    [
        "line skip: 1\nbyte skip: 3\nspacings: 1 2 3",
        "byteskip: -1\nspace: left-anterior-superior\nspace directions: (1,0,0) (0,-2,0) (0,0,3)",
    ],
)
def test_nrrd_with_its_rarer_fields_equals_itk(fields, tmp_path):
    (tmp_path / "a.raw").write_bytes(b"line\nabc" + VOLUME.astype(">u2").tobytes())
    (tmp_path / "a.nhdr").write_text(
        "NRRD0004\ntype: ushort\ndimension: 3\nsizes: 18 16 5\nencoding: raw\nendian: big\n"
        f"{fields}\ndata file: a.raw\n"
    )
    image, peer = read_image(tmp_path / "a.nhdr"), SimpleITK.ReadImage(tmp_path / "a.nhdr")
    assert_array_equal(image.pixels, SimpleITK.GetArrayFromImage(SimpleITK.DICOMOrient(peer)))
    assert image.spacing == peer.GetSpacing()[::-1]


def test_metaimage_with_a_big_endian_file_for_each_slice(tmp_path):
    for k, plane in enumerate(VOLUME):
        (tmp_path / f"s{k:02}.raw").write_bytes(b"junk" + plane.astype(">u2").tobytes())
    for names in ("s%02d.raw 0 4 1", "LIST" + "".join(f"\ns{k:02}.raw" for k in range(5))):
        (tmp_path / "a.mha").write_text(
            "NDims = 3\nDimSize = 18 16 5\nElementType = MET_USHORT\nHeaderSize = -1\n"
            f"ElementByteOrderMSB = True\nElementDataFile = {names}\n"
        )
        assert_array_equal(read_image(tmp_path / "a.mha").pixels, VOLUME)
    assert is_in_two_files(tmp_path / "a.mha")


def test_nrrd_units(tmp_path):
    header = {"space": "LPS", "space directions": np.eye(3) * 2}
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME, header | {"space units": ["Microns"] * 3})
    assert read_image(tmp_path / "a.nrrd").spacing == pytest.approx((0.002,) * 3)
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME, header | {"space units": ["ell"] * 3})
    with pytest.raises(ReadError, match="units"):
        read_image(tmp_path / "a.nrrd")


def test_a_tint_is_brightness_and_marks_are_padding(tmp_path):
    tinted = PIL.Image.fromarray((GREY[..., None] * [1.2, 1, 0.9]).round().astype(np.uint8))
    tinted.save(tmp_path / "a.png")
    assert_allclose(read_image(tmp_path / "a.png").pixels, tinted.convert("L"), atol=1)
    marked = np.dstack([GREY] * 3)
    marked[2, 3:8] = 255, 255, 0
    PIL.Image.fromarray(marked).save(tmp_path / "a.png")
    image = read_image(tmp_path / "a.png")
    assert_array_equal(image.padding, marked[..., 0] == 255)
    assert_array_equal(image.pixels[image.roi], GREY[image.roi])


def test_memory_follows_neither_a_claim_nor_a_packed_flood(tmp_path):
    header, flood = nibabel.Nifti1Header(), bytes(60_000_000)
    header.set_data_shape((1000, 1000, 300))
    header.set_data_offset(352)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(99)))
    start = b"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: gzip\n\n"
    (tmp_path / "a.nrrd").write_bytes(start + gzip.compress(flood, 1))
    start = b"NDims = 2\nDimSize = 2 2\nElementType = MET_UCHAR\nCompressedData = True\n"
    (tmp_path / "a.mha").write_bytes(start + b"ElementDataFile = LOCAL\n" + zlib.compress(flood, 1))
    tracemalloc.start()
    try:
        for path in tmp_path.iterdir():
            with pytest.raises(ReadError, match="truncated|more than"):
                read_image(path)
        assert tracemalloc.get_traced_memory()[1] < len(flood) / 2
    finally:
        tracemalloc.stop()


def test_the_limit_on_pages(tmp_path, monkeypatch):
    monkeypatch.setattr("sktexture.io.formats.tiff.MAX_PAGES", 4)
    tifffile.imwrite(tmp_path / "a.tif", VOLUME)
    with pytest.raises(SizeLimitError, match="pages"):
        read_image(tmp_path / "a.tif")
