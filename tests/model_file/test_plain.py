"""The quick reader of plain archives, against skops."""

import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sktexture as skt
from sktexture.model_file.plain import NotPlainError, read_plain

NUMBERS = arrays(
    st.sampled_from(["f4", "f8", "i8", "?", "U2"]), st.sampled_from([(0,), (3,), (2, 2)])
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | NUMBERS
LEAVES |= st.sampled_from([np.float64(0.5), np.int32(2), np.str_("a"), np.array(["a", None])])
PLAIN = st.recursive(
    LEAVES, lambda some: st.lists(some) | st.tuples(some, some) | st.dictionaries(st.text(), some)
)


@given(PLAIN)
def test_it_gives_what_skops_gives(item):
    data = skops.io.dumps({"item": [item, item]})
    assert repr(read_plain(data)) == repr(skops.io.loads(data))


@pytest.mark.parametrize(
    "item", [{1: 2}, {3}, np.dtype("f4"), np.exp, float, np.empty((1, 1), "O")]
)
def test_anything_else_is_left_to_skops(item):
    with pytest.raises(NotPlainError):
        read_plain(skops.io.dumps([item]))


def test_the_default_model_is_plain(cohort, tmp_path):
    result = skt.evaluate(skt.make_texture_pipeline(), cohort, baseline=False, cv=2)
    assert "model" in read_plain(skt.save_model(result, tmp_path / "m.skops").read_bytes())
