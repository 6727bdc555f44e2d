"""A few order statistics, against sorting."""

import numpy as np
import pytest

from sktexture.kernels.texture.intensity import ranked_values


@pytest.mark.parametrize("size", [1, 50, 2000, 30_000])
@pytest.mark.parametrize("kind", ["normal", "outliers", "ties", "flat", "tiny", "vast"])
def test_they_are_those_of_the_sorted_values(kind, size, rng):
    values = {
        "normal": rng.normal(size=size),
        "outliers": rng.standard_cauchy(size) ** 3,
        "ties": rng.integers(0, 3, size).astype(float),
        "flat": np.full(size, -2.5),
        "tiny": rng.random(size) * 1e-320,
        "vast": rng.uniform(-1, 1, size) * 1.7e308,
    }[kind]
    ranks = np.sort([0, 0, *rng.integers(0, size, 5), size - 1])
    np.testing.assert_array_equal(ranked_values(values, ranks), np.sort(values)[ranks])
