"""NIfTI, NRRD and NumPy files, and how masks are aligned."""

import itertools

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK
from dicom_files import series
from numpy.testing import assert_array_equal

from sktexture import GLCMExtractor, HistogramStats, read_image, write_image
from sktexture.exceptions import ImageError, ReadError, SizeLimitError

VOLUME = np.random.default_rng(0).integers(0, 99, (4, 5, 6)).astype(np.int16)
MASK = np.pad(VOLUME[1:3, 1:, 2:5] > 30, ((1, 1), (1, 0), (2, 1))).astype(np.uint8)
AFFINE = np.array([[-1, 0, 0, -10], [0, -2, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1.0]])
ORIENTATIONS = [
    "".join(letters)
    for pairs in itertools.permutations(["LR", "PA", "SI"])
    for letters in itertools.product(*pairs)
]


def itk(array, orientation="LPS"):
    image = SimpleITK.GetImageFromArray(array)
    image.SetSpacing((1, 2, 3))
    image.SetOrigin((10, 20, 30))
    return SimpleITK.DICOMOrient(image, orientation)


def save(image, path):
    SimpleITK.WriteImage(image, path)
    return path


def nifti(path, array, affine=AFFINE, kind=nibabel.Nifti1Image, **options):
    nibabel.save(kind(array.T, affine, **options), path)
    return path


@pytest.mark.parametrize(("image_name", "mask_name"), [("i.nii.gz", "m.nrrd"), ("i.nrrd", "m.nii")])
def test_all_48_orientations_read_the_same(image_name, mask_name, tmp_path):
    for own, masks in zip(ORIENTATIONS, ORIENTATIONS[7:] + ORIENTATIONS[:7], strict=True):
        cropped = SimpleITK.DICOMOrient(itk(MASK)[2:5, 1:, 1:3], masks)
        image = read_image(
            save(itk(VOLUME, own), tmp_path / image_name), save(cropped, tmp_path / mask_name)
        )
        assert_array_equal(image.pixels, VOLUME)
        assert_array_equal(image.mask, MASK)
        assert (image.spacing, image.geometry.origin) == ((3, 2, 1), (10, 20, 30))


def test_a_sagittal_series_gives_the_features_of_its_nifti(tmp_path):
    planes = np.ascontiguousarray(VOLUME.transpose(2, 0, 1)[:, ::-1])
    positions = [(10 + x, 20, 39) for x in range(6)]
    folder = series(tmp_path / "mr", planes, positions, [0, 1, 0, 0, 0, -1], (3, 2))
    mask = nifti(tmp_path / "m.nii", MASK)
    images = [read_image(folder, mask), read_image(nifti(tmp_path / "i.nii", VOLUME), mask)]
    assert_array_equal(images[0].pixels, VOLUME)
    assert_array_equal(*GLCMExtractor("all").fit_transform(images))


def test_a_2d_mask_with_reversed_rows_is_turned_back(tmp_path):
    file = series(tmp_path / "ct", VOLUME[1:2], [(10, 20, 33)], spacing=(2, 1)) / "0"
    mask = save(itk(MASK, "LAS")[:, :, 1:2], tmp_path / "m.nii")
    assert_array_equal(read_image(file, mask).mask, MASK[1])


@pytest.mark.parametrize(("shift", "fits"), [(1e-4, True), (0.5, False), (3, False), (500, False)])
def test_rounding_is_forgiven_and_a_misfit_shows_both_grids(shift, fits, tmp_path):
    moved = AFFINE.copy()
    moved[0, 3] += shift
    paths = nifti(tmp_path / "i.nii", VOLUME), nifti(tmp_path / "m.nii", MASK, moved)
    if fits:
        assert_array_equal(read_image(*paths).mask, MASK)
    else:
        with pytest.raises(
            ReadError, match=r"(?s)m.nii.*image: 4 x 5 x 6.*\[10.0, 20.0, 30.0\].*mask: "
        ):
            read_image(*paths)


def test_a_shear_loads_and_its_mask_must_share_it(tmp_path):
    sheared = AFFINE.copy()
    sheared[1, 2] = 0.8
    image = nifti(tmp_path / "i.nii", VOLUME, sheared)
    assert_array_equal(read_image(image, nifti(tmp_path / "m.nii", MASK, sheared)).mask, MASK)
    with pytest.raises(ReadError, match="grid"):
        read_image(image, nifti(tmp_path / "m.nii", MASK))
    write_image(read_image(image), tmp_path / "out.nii")
    written = nibabel.load(tmp_path / "out.nii")
    np.testing.assert_allclose(written.affine, sheared, atol=1e-6)
    assert written.header["qform_code"] == 0  # which could not hold the shear


def test_the_sform_wins_and_a_conflict_is_mentioned(tmp_path):
    other = AFFINE.copy()
    other[2, 3] += 10
    file = nibabel.Nifti1Image(VOLUME.T, AFFINE)
    file.set_qform(other, 1)
    nibabel.save(file, tmp_path / "i.nii")
    assert read_image(tmp_path / "i.nii").geometry.origin == (10, 20, 30)
    for affine in (AFFINE, other):  # as nibabel draws it, and as ITK does
        mask = nifti(tmp_path / "m.nii", MASK, affine)
        assert_array_equal(read_image(tmp_path / "i.nii", mask).mask, MASK)
    other[2, 3] += 10
    with pytest.raises(ReadError, match="sform and qform"):
        read_image(tmp_path / "i.nii", nifti(tmp_path / "m.nii", MASK, other))


def test_a_mask_without_geometry_needs_an_unturned_image(tmp_path):
    np.save(tmp_path / "m.npy", MASK)
    assert_array_equal(
        read_image(save(itk(VOLUME), tmp_path / "i.nii"), tmp_path / "m.npy").mask, MASK
    )
    with pytest.raises(ReadError, match="axes may not match"):
        read_image(save(itk(VOLUME, "RAS"), tmp_path / "i.nii"), tmp_path / "m.npy")


def test_labels_are_rounded_listed_and_chosen(tmp_path):
    image, labels = nifti(tmp_path / "i.nii", VOLUME), MASK * (1.0 + (VOLUME > 60))
    mask = nifti(tmp_path / "m.nii", labels, dtype=np.int16)
    assert 1 not in nibabel.load(mask).get_fdata()
    assert_array_equal(read_image(image, mask, 1).mask, labels == 1)
    assert_array_equal(read_image(image, mask, [1, 2]).mask, MASK)
    with pytest.raises(ReadError, match="2 labels: 1, 2. Choose"):
        read_image(image, mask)
    with pytest.raises(ReadError, match="no label '3'. It holds: 1, 2"):
        read_image(image, mask, 3)
    assert_array_equal(read_image(image, nifti(mask, MASK * 0.00392)).mask, MASK)


def test_nan_is_kept_and_matters_only_in_the_roi(tmp_path):
    pixels = VOLUME.astype(np.float32)
    pixels[0, 0, 0] = np.nan
    path = nifti(tmp_path / "i.nii", pixels)
    image = read_image(path, nifti(tmp_path / "m.nii", MASK))
    assert HistogramStats("mean").fit_transform([image]) == pytest.approx(VOLUME[MASK > 0].mean())
    with pytest.raises(ImageError, match="NaN"):
        HistogramStats().fit_transform([path])


@pytest.mark.parametrize(("unit", "size"), [("meter", 0.001), ("micron", 1000)])
def test_nifti_2_units_and_a_trailing_axis(unit, size, tmp_path):
    file = nibabel.Nifti2Image(VOLUME.T[..., None], np.diag([-size, -2 * size, 3 * size, 1]))
    file.header.set_xyzt_units(unit)
    nibabel.save(file, tmp_path / "i.nii")
    image = read_image(tmp_path / "i.nii")
    assert (image.pixels.shape, image.spacing) == ((4, 5, 6), (3, 2, 1))


def test_nifti_with_sizes_and_a_slice_axis_but_no_position(tmp_path):
    file = nibabel.Nifti1Image(VOLUME.T, None)
    file.header.set_zooms((1, 1.125, 1.25))
    file.header.set_dim_info(slice=0)
    nibabel.save(file, tmp_path / "i.nii")
    image = read_image(tmp_path / "i.nii")
    assert (image.spacing, image.slice_axis, image.geometry) == ((1.25, 1.125, 1), 2, None)


@pytest.mark.parametrize(("saved", "named"), [("i.nii", "a.nii.gz"), ("i.nii.gz", "a.nii")])
def test_nifti_that_was_packed_or_unpacked_under_its_old_name(saved, named, tmp_path):
    path = nifti(tmp_path / saved, VOLUME).rename(tmp_path / named)
    assert_array_equal(read_image(path).pixels, VOLUME)


def test_an_unknown_unit_of_time_does_not_matter(tmp_path):
    file = nibabel.Nifti1Image(VOLUME.T, AFFINE)
    file.header["xyzt_units"] = 2 + 56
    nibabel.save(file, tmp_path / "i.nii")
    assert read_image(tmp_path / "i.nii").spacing == (3, 2, 1)


@pytest.mark.parametrize("name", ["i.img", "i.hdr", "i.img.gz"])
@pytest.mark.parametrize("start", [b"BM", b"\x1f\x8b"])
def test_a_pair_whose_pixels_start_like_another_format(name, start, tmp_path):
    pixels = VOLUME.copy()
    pixels[0, 0, 0] = np.frombuffer(start, np.int16)[0]
    path = nifti(tmp_path / name, pixels, kind=nibabel.Nifti1Pair)
    assert_array_equal(read_image(path).pixels, pixels)
    with pytest.raises(ReadError, match="not NIfTI"):
        read_image(nifti(path, pixels, kind=nibabel.AnalyzeImage))


def test_ct_padding_is_found_in_nifti_too(tmp_path):
    padded = np.pad(VOLUME, ((0, 0), (1, 1), (1, 1)), constant_values=-3024)
    assert_array_equal(read_image(nifti(tmp_path / "i.nii", padded)).padding, padded < 0)


@pytest.mark.parametrize("name", ["i.nii", "i.nii.gz", "i.nrrd", "i.tif"])
def test_a_truncated_volume_is_named(name, tmp_path):
    path = save(itk(np.tile(VOLUME, 9)), tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(ReadError, match=f"{name}: .*truncated"):
        read_image(path)


def test_absurd_headers_are_refused(tmp_path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((9000,) * 3)
    (tmp_path / "i.nii").write_bytes(header.binaryblock + bytes(4))
    (tmp_path / "i.nrrd").write_text(
        "NRRD0004\ntype: short\ndimension: 2\nsizes: 90000 90000\nencoding: raw\n\n"
    )
    with (tmp_path / "i.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**5,) * 2}
        )
    for path in tmp_path.iterdir():
        with pytest.raises(SizeLimitError):
            read_image(path)


def test_numpy_files(tmp_path):
    np.savez_compressed(tmp_path / "one.npz", np.asfortranarray(VOLUME))
    np.savez(tmp_path / "two.npz", image=VOLUME, mask=MASK)
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    assert_array_equal(read_image(tmp_path / "one.npz").pixels, VOLUME)
    with pytest.raises(ReadError, match="image.npy"):
        read_image(tmp_path / "two.npz")
    with pytest.raises(ReadError, match="allow_pickle"):
        read_image(tmp_path / "objects.npy")


@pytest.mark.parametrize("old_slicer", [False, True])
def test_slicer_segments_in_layers(old_slicer, tmp_path):
    layers = np.stack([MASK, (VOLUME > 50).astype(np.uint8)])
    header = {
        "space": "right-anterior-superior",
        "space directions": np.vstack([np.full(3, np.nan), AFFINE[:3, :3].T]),
        "space origin": AFFINE[:3, 3],
        "kinds": ["list", "domain", "domain", "domain"],
    }
    for k, name in enumerate(["Lxxsion", "Bone"]):
        header[f"Segment{k}_Name"] = name
        header |= {} if old_slicer else {f"Segment{k}_Layer": k, f"Segment{k}_LabelValue": 1}
    path = tmp_path / "m.seg.nrrd"
    nrrd.write(str(path), layers.transpose(0, 3, 2, 1), header)
    path.write_bytes(path.read_bytes().replace(b"Lxxsion", "Läsion".encode()))
    image = nifti(tmp_path / "i.nii", VOLUME)
    assert_array_equal(read_image(image, path, "Läsion").mask, layers[0])
    assert_array_equal(read_image(image, path, 2).mask, layers[1])
    with pytest.raises(ReadError, match="2 \\('Bone'\\)"):
        read_image(image, path)
