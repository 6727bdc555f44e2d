import numpy as np
import pytest
from helpers import ball, masked_images
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.feature import graycomatrix, graycoprops

import sktexture as skt
from sktexture.image import bounding_box
from sktexture.kernels.shape.hull import convex_hull
from sktexture.kernels.shape.mesh import measure_surface
from sktexture.kernels.spans import values_inside
from sktexture.kernels.texture.depths import edge_distances
from sktexture.kernels.texture.grid import lay_out
from sktexture.kernels.texture.levels import Levels

# Rows around the lengths of a vector, of a word of flags, and of a stretch.
SHAPES = [(1, 1, 1), (5, 9, 31), (4, 7, 62), (3, 5, 63), (30, 31, 125), (1, 3, 2500), (90, 130)]


def blobs(shape, rng):
    mask = ndimage.gaussian_filter(rng.normal(size=shape), 2) > -0.1
    mask.flat[[0, -1]] = True
    return mask


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(20, 31, 125), (150, 130)])
def test_values_inside_equal_indexing(shape, dtype, rng):
    pixels, mask = rng.integers(0, 99, shape).astype(dtype), blobs(shape, rng)
    mask[:2] = mask[..., :3] = False
    box = bounding_box(mask)
    np.testing.assert_array_equal(values_inside(pixels, box, mask[box].copy()), pixels[mask])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_grid_holds_the_levels_and_their_depths(shape, rng):
    mask = blobs(shape, rng)
    levels = rng.integers(1, 9, shape, np.uint16) * mask
    grid = lay_out(mask, Levels(levels[mask], 8, 0))
    np.testing.assert_array_equal(grid.in_box(grid.levels).reshape(shape), levels)
    assert grid.levels.sum() == levels.sum()
    expected = ndimage.distance_transform_cdt(np.pad(mask, 1), "taxicab")
    found = grid.in_box(edge_distances(grid, mask.ndim == 3)).reshape(shape)
    np.testing.assert_array_equal(found, expected[(slice(1, -1),) * mask.ndim])


@pytest.mark.parametrize("shape", SHAPES[1:])
@pytest.mark.parametrize("levels", [2, 5])
def test_zones_and_runs_of_large_rois_equal_plain_counting(shape, levels, rng):
    mask, pixels = blobs(shape, rng), rng.integers(0, levels, shape)
    pixels[..., 10:25] = 0
    sizes = np.concatenate(
        [
            np.bincount(ndimage.label(mask & (pixels == k), np.ones((3,) * mask.ndim))[0].flat)[1:]
            for k in range(levels)
        ]
    )
    planes = np.pad(np.where(mask, pixels + 1, 0).reshape(-1, *shape[-2:]), 1)
    lengths = []
    for step in (1, *(planes.shape[2] + k for k in (-1, 0, 1))):
        line = np.concatenate([np.r_[0, planes.ravel()[k::step], 0] for k in range(step)])
        ends = np.flatnonzero(np.diff(line))
        lengths.append(np.diff(ends)[line[ends[1:]] > 0])

    def found(family, aggregation):
        step = skt.IBSIExtractor(
            family, aggregation=aggregation, levels=levels, intensity_range=(0, levels)
        )
        return step.fit_transform([skt.Image(pixels, mask)])[0, 1]

    assert found("szm", "3D_avg") == pytest.approx(np.mean(sizes**2))
    assert found("rlm", "2_5D_avg") == pytest.approx(np.mean([np.mean(n**2) for n in lengths]))


@pytest.mark.parametrize("aggregation", ["none", "merge"])
@pytest.mark.parametrize("levels", [6, 39, 40, 256, 257])
def test_every_way_of_counting_pairs_equals_scikit_image(levels, aggregation, rng):
    mask = blobs((500, 500), rng)
    pixels = ndimage.uniform_filter(rng.integers(0, levels, mask.shape), (1, 2))
    pixels[:40] = rng.choice([0, levels - 1], (40, 500))
    angles = np.radians([0, 135, 90, 45])  # its diagonals are the other way round
    matrix = graycomatrix((pixels + 1) * mask, [1], angles, levels + 1, symmetric=True)[1:, 1:]
    matrix = matrix.sum(axis=3, keepdims=True) if aggregation == "merge" else matrix
    step = skt.GLCMExtractor(
        ("asm", "contrast"), levels=levels, intensity_range=(0, levels), aggregation=aggregation
    )
    expected = [graycoprops(matrix, name).ravel() for name in ("ASM", "contrast")]
    np.testing.assert_allclose(step.fit_transform([skt.Image(pixels, mask)])[0], np.ravel(expected))


@given(masked_images(ndim=3, max_side=14), st.booleans())
@example(skt.Image(np.zeros((30, 41, 25))), True)
def test_the_hull_equals_qhull(image, is_round):
    shape, basis = image.pixels.shape, np.array([[2, 0.3, 0.1], [0, 0.7, -0.2], [0, 0, 0.6]])
    mask = image.roi & ball(*shape) if is_round else image.roi
    assume(mask.any())
    vertices = measure_surface(mask, basis)[2]
    found, expected = convex_hull(vertices, shape, basis), ConvexHull(vertices @ basis)
    assert found.volume == pytest.approx(expected.volume, rel=1e-12)
    assert found.areas.sum() == pytest.approx(expected.area, rel=1e-12)
    np.testing.assert_allclose(
        np.sort(found.corners), np.sort(expected.points[expected.vertices].T)
    )
