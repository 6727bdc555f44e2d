"""`sktexture denoise` on a folder leaves the masks as they are."""

import nibabel
import numpy as np
import pytest
from dicom_files import dicom, item, save, series, structure_set

import sktexture as skt
from sktexture.cli import main
from sktexture.workflows.mask_files import is_label_map


def denoise(source, target):
    return main(["denoise", str(source), str(target), "--sigma", "10", "--fast"])


def test_masks_are_copied_and_images_are_not(tmp_path, rng, capsys):
    source, target = tmp_path / "in", tmp_path / "out"
    noisy = rng.normal(100, 10, (2, 40, 40)).astype(np.uint8)
    labels = (np.indices(noisy.shape)[2] // 10).astype(np.uint8)
    images = {"a.nii.gz": noisy, "b_roi.png": noisy[0], "c_masked.npy": noisy * (labels == 1)}
    masks = {"tumour.nrrd": labels, "a_mask.nii.gz": noisy / 255, "labelsTr/a.png": noisy[0]}
    for name, pixels in (images | masks).items():
        skt.write_image(pixels, source / name)
    nibabel.save(nibabel.Nifti1Pair(labels, np.eye(4)), source / "pair.img")
    series(source / "ct", noisy.astype(np.uint16), [0, 1])
    outlines = ["ct/rs.dcm", "ct/drawn.dcm", "2.dcm"]
    structure_set(source / outlines[0], {"tumour": [[(0, 0, 0), (9, 0, 0), (0, 9, 0)]]})
    segmentation = dicom(noisy[0].astype(np.uint16), Modality="SEG", SegmentSequence=[item()])
    for name in outlines[1:]:
        save(segmentation, source / name)

    assert denoise(source, target) == 0
    said = capsys.readouterr().out
    for name in [*masks, *outlines, "pair.img", "pair.hdr"]:
        assert (target / name).read_bytes() == (source / name).read_bytes()
        assert f"as a mask: {source / name}" in said or name == "pair.hdr"
    for name in [*images, "ct"]:
        before, after = (skt.read_image(folder / name).pixels for folder in (source, target))
        assert not np.allclose(before, after, atol=1)

    assert denoise(source / "ct", tmp_path / "ct") == 0
    assert (tmp_path / "ct/rs.dcm").read_bytes() == (source / "ct/rs.dcm").read_bytes()


@pytest.mark.parametrize("sigma", [1, 3, 30])
def test_faint_noise_is_no_label_map(sigma, rng):
    assert not is_label_map(rng.normal(100, sigma, (40, 40)).round())


def test_a_mask_is_copied_with_the_file_of_its_pixels(tmp_path, rng):
    source, mask = tmp_path / "in", np.eye(40, dtype=np.uint8)
    skt.write_image(rng.normal(100, 10, mask.shape), source / "a.npy")
    (source / "outline.bin").write_bytes(mask.tobytes())
    (source / "a_mask.mhd").write_text(
        "NDims = 2\nDimSize = 40 40\nElementType = MET_UCHAR\nElementDataFile = outline.bin\n"
    )
    assert denoise(source, tmp_path / "out") == 0
    np.testing.assert_array_equal(skt.read_image(tmp_path / "out/a_mask.mhd").pixels, mask)


def test_results_that_would_share_a_name_are_not_overwritten(tmp_path, rng, capsys):
    source, target = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    for name, mean in {"a.npy": 100, "a.npz": 500, "b.npz": 100}.items():
        write = np.save if name.endswith("y") else np.savez
        write(source / name, rng.normal(mean, 10, (40, 40)))
    assert denoise(source, target) == 1
    assert "a.npz: its result would have the name of a.npy's" in capsys.readouterr().err
    assert sorted(path.name for path in target.iterdir()) == ["a.npy", "b.npy"]
    assert np.load(target / "a.npy").mean() < 200
