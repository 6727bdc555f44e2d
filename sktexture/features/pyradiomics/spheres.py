"""PyRadiomics' local binary patterns in 3-D, from spherical harmonics.

Banerjee et al., 3D LBP-based rotationally invariant region description, ACCV Workshops (2012) 26.
"""

import itertools
import math

import numpy as np
from scipy import ndimage, special
from scipy.spatial import ConvexHull

from sktexture.features.pyradiomics.volumes import Volume
from sktexture.image import Array, Box
from sktexture.image.arrays import widened, within
from sktexture.kernels.compiling import kernel
from sktexture.kernels.filters.interpolation import SPLINE_REACH, spline_weights
from sktexture.kernels.filters.separable import convolve, make_bank
from sktexture.kernels.texture.intensity import shape_moments

_SAMPLES_AT_ONCE = 2**21


def sphere_patterns(
    image: Volume, box: Box, inside: Array, levels: int, radius: float, subdivisions: int
) -> Array:
    """Return a row per ROI pixel: its pattern's strength at each level, then the kurtosis."""
    vertices = _icosphere(subdivisions) * radius
    harmonics = [_harmonics(vertices / radius, degree) for degree in range(levels)]
    reach = math.ceil(max(radius, 1)) + 2
    near = widened(box, reach + SPLINE_REACH, image.pixels.shape)
    values, own = image.values(near), within(box, near)
    spline = np.pad(
        ndimage.spline_filter(values, output=np.float64, mode="mirror"), reach, "reflect"
    )
    banks = [make_bank([[_taps(shift, reach) for shift in vertex]]) for vertex in vertices]
    depth, rows = max(_SAMPLES_AT_ONCE // (len(vertices) * inside[0].size), 1), []
    for top in range(0, len(inside), depth):
        part = inside[top : top + depth]
        slab = (slice(own[0].start + top, own[0].start + top + len(part)), *own[1:])
        padded = tuple(slice(side.start + reach, side.stop + reach) for side in slab)
        samples = np.array([convolve(spline, bank, padded)[part] for bank in banks])
        places = np.add(np.argwhere(part), [box[0].start + top, box[1].start, box[2].start])
        limits = np.iinfo(values.dtype) if values.dtype.kind in "iu" else None
        if limits:  # PyRadiomics samples in the image's own type
            samples = np.trunc(samples + np.copysign(0.5, samples)).clip(limits.min, limits.max)
        samples = samples.astype(values.dtype).astype(np.float64)
        centres = values[slab][part].astype(np.float64)
        signs, kurtosis = _compare(samples, centres, places, vertices, image.pixels.shape)
        strengths = [_strength(signs, of_degree) for of_degree in harmonics]
        rows.append(np.column_stack([*strengths, kurtosis]))
    return np.vstack(rows)


def _icosphere(subdivisions: int) -> Array:
    golden = (1 + 5**0.5) / 2
    corners = [(a, b, 0) for a in (-1, 1) for b in (-golden, golden)]
    vertices = np.vstack([np.roll(corners, turn, axis=1) for turn in range(3)]) / np.hypot(
        1, golden
    )
    for _ in range(subdivisions):
        faces = np.sort(ConvexHull(vertices).simplices).tolist()
        edges = sorted({edge for face in faces for edge in itertools.combinations(face, 2)})
        middles = vertices[np.array(edges)].sum(axis=1)
        vertices = np.vstack([vertices, middles / np.linalg.norm(middles, axis=1)[:, None]])
    return vertices


def _harmonics(vertices: Array, degree: int) -> Array:
    """Return a degree's harmonics at the vertices. PyRadiomics swaps the two angles."""
    azimuth, polar = (
        np.arccos(vertices[:, 2].clip(-1, 1)),
        np.arctan2(vertices[:, 1], vertices[:, 0]),
    )
    orders = np.arange(-degree, degree + 1)
    ratios = special.factorial(degree - orders) / special.factorial(degree + orders)
    heights = special.lpmv(orders, degree, np.cos(polar)[:, None])
    return (
        np.sqrt((2 * degree + 1) / (4 * np.pi) * ratios)
        * heights
        * np.exp(1j * orders * azimuth[:, None])
    )


def _taps(shift: float, reach: int) -> Array:
    taps, below = np.zeros(2 * reach + 1), math.floor(shift)
    taps[reach + below - 1 : reach + below + 3] = np.divide(
        spline_weights(np.array(shift - below)), 6
    )
    return taps[::-1]


def _strength(signs: Array, harmonics: Array) -> Array:
    coefficients = signs @ harmonics.real + 1j * (signs @ harmonics.imag)
    return np.sqrt(((coefficients @ (harmonics.T @ harmonics)) * coefficients).sum(axis=1)).real


@kernel
def _compare(
    samples: Array, centres: Array, places: Array, vertices: Array, shape: tuple[int, int, int]
) -> tuple[Array, Array]:
    """Mark the samples that reach their centre, and give their kurtosis. Outside the image is 0."""
    signs, kurtosis = np.empty((centres.size, len(vertices))), np.empty(centres.size)
    around = np.empty(len(vertices))
    for pixel in range(centres.size):
        for k in range(len(vertices)):
            is_inside = True
            for axis in range(3):
                is_inside &= 0 <= places[pixel, axis] + vertices[k, axis] <= shape[axis] - 1
            around[k] = samples[k, pixel] if is_inside else 0.0
            signs[pixel, k] = around[k] >= centres[pixel]
        kurtosis[pixel] = shape_moments(around)[3]
    return signs, kurtosis
