from pathlib import Path

import numpy as np
import pytest

from sktexture import read_image, write_image
from sktexture.io.formats.suffixes import SUFFIXES, is_in_two_files, written_name


@pytest.mark.parametrize("ending", [*SUFFIXES, "", ".0012", ".NII.GZ"])
def test_every_input_has_a_name_that_can_be_written(ending, tmp_path):
    pixels = np.arange(12, dtype=np.uint16).reshape(3, 4)
    path = written_name(tmp_path / f"scan{ending}")
    write_image(pixels, path)
    np.testing.assert_array_equal(read_image(path).pixels, pixels)


def test_double_and_capital_endings():
    names = {"a.b.IMG.gz": "a.b.nii.gz", "a.JPG": "a.png", "a.TIF": "a.TIF", "1.2.3": "1.2.3.dcm"}
    assert {name: written_name(Path(name)).name for name in names} == names
    assert list(map(is_in_two_files, ["a.img.gz", "a.NHDR", "a.nii.gz"])) == [True, True, False]
