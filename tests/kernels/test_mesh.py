import numpy as np
import pytest
from skimage.measure import marching_cubes, mesh_surface_area

from sktexture import Image, LocalIntensityExtractor
from sktexture.kernels.shape import peaks
from sktexture.kernels.shape.mesh import measure_surface


@pytest.mark.parametrize("seed", range(4))
def test_the_surface_is_that_of_marching_cubes(seed):
    rng = np.random.default_rng(seed)
    mask, basis = rng.random((9, 12, 14)) < 0.2 * (seed + 1), np.eye(3) + rng.random((3, 3)) / 2
    vertices, faces, _, _ = marching_cubes(np.pad(mask, 1), 0.5)
    points = vertices @ basis
    volume, area, found = measure_surface(mask, basis)
    assert volume == pytest.approx(abs(np.linalg.det(points[faces]).sum()) / 6)
    assert area == pytest.approx(mesh_surface_area(points, faces))
    np.testing.assert_allclose(found, vertices, atol=1e-5)


def test_peaks_do_not_depend_on_the_slabs(monkeypatch):
    rng = np.random.default_rng(0)
    mask = rng.random((30, 9, 40)) < 0.02
    mask[8:20] = False
    images = [Image(rng.normal(size=mask.shape), mask, (4, 2, 1)) for _ in range(5)]
    whole = LocalIntensityExtractor().fit_transform(images)
    monkeypatch.setattr(peaks, "_SLAB_VOXELS", 1)
    np.testing.assert_allclose(LocalIntensityExtractor().fit_transform(images), whole)
