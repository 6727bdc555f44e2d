"""Steps that users write, and the cache's view of their code."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import ImageError, StepError
from sktexture.execution.fingerprint import fingerprint

X = [skt.Image([[1.0, 2, 9]], name="first"), skt.Image([[3.0, 4, 5]], name="second")]


class Percentile(skt.Extractor):
    def __init__(self, q=50):
        self.q = q

    def feature_names(self):
        return [f"p{self.q}"]

    def extract(self, image):
        return np.percentile(image.pixels[image.roi], self.q)


def test_a_subclass_with_parameters_of_its_own_is_searched(cohort):
    search = GridSearchCV(make_pipeline(Percentile(), SVC()), {"percentile__q": [50, 100]})
    labels = [image.pixels[image.roi].max() > 190 for image in cohort.images]
    assert search.fit(cohort.images, labels).best_params_ == {"percentile__q": 100}
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["p100"]


def test_functions_compose_with_the_librarys_steps():
    steps = make_pipeline(
        skt.FunctionStep(lambda image, by: skt.Image(image.pixels * by), kw_args={"by": 2}),
        skt.OtsuROIMasker(),
        skt.FunctionExtractor(lambda image: {"top": image.pixels.max(), "n": image.roi.sum()}),
    ).set_output(transform="pandas")
    expected = pd.DataFrame({"top": [18.0, 10], "n": [1.0, 2]})
    pd.testing.assert_frame_equal(steps.fit_transform(X), expected)
    assert [image.name for image in skt.as_images(steps[0].transform(X))] == ["first", "second"]


def test_features_are_matched_by_name_not_by_order():
    def either_order(image):
        pairs = [("low", image.pixels.min()), ("high", image.pixels.max())]
        return dict(pairs if image.name == "first" else pairs[::-1])

    assert skt.FunctionExtractor(either_order).fit_transform(X).tolist() == [[1, 9], [3, 5]]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (skt.FunctionExtractor(lambda image: 3.0), "first.*Return a dict"),
        (skt.FunctionExtractor(lambda image: {image.name: 1}), "second.*the same features"),
        (skt.FunctionExtractor(lambda image: {"a": "text"}), "one number for each"),
        (skt.FunctionExtractor(lambda image: {"a": [1, 2]}), "one number for each"),
        (skt.FunctionStep(lambda image: image.pixels), "first.*ndarray, not an Image"),
        (Percentile([10, 90]), "one number for each"),
    ],
)
def test_a_wrong_result_names_the_case_and_the_fix(step, message):
    with pytest.raises(StepError, match=message):
        step.fit_transform(X)


def test_a_users_own_error_keeps_its_type_and_names_the_case():
    step = skt.FunctionExtractor(lambda image: {"a": 1 // int(image.pixels.min() - 3)}, n_jobs=2)
    with pytest.raises(ZeroDivisionError, match=r"image 1 \(second\)"):
        step.fit_transform(X)
    with pytest.raises(ImageError, match="the mask is empty"):
        Percentile().fit_transform([X[0].replace(mask=[[0, 0, 0]])])


def test_a_step_declares_the_unit_of_its_pixels(head_ct):
    def unit(function, **options):
        result = skt.FunctionStep(function, **options).fit_transform([head_ct])[0, 0]
        return result.hounsfield, result.source is not None

    def halved(image):
        return image.replace(pixels=image.pixels / 2)

    assert unit(halved) == (False, False)
    assert unit(halved, keeps_unit=True) == (True, True)
    assert unit(lambda image: image.replace(mask=image.pixels > 0)) == (True, True)


CELL = """
import functools
import numpy as np
import sktexture as skt

SCALE, TABLE, SETTINGS = 1, np.ones(3), {"offset": [0]}

class Options:
    power = 1

@functools.cache
def helper(extra=0):
    return 0 + extra

def make(factor):
    return lambda: factor

closure = make(1)

class Base(skt.Extractor):
    gain = 1

    @property
    def shift(self):
        return 0.0

class Mine(Base):
    def learn(self, images):
        self._learned = 1 * len(images)

    def extract(self, image):
        top = max(value * SCALE for value in image.pixels.ravel()) ** Options.power
        factors = closure() * self.gain * TABLE[2] * self._learned
        return top * factors + SETTINGS["offset"][0] + helper() + self.shift
"""


def run_cell(text):
    scope = {"__name__": "__main__"}
    exec(text, scope)
    return scope


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("top = max", "top = min"),
        ("= 1, np", "= 2, np"),
        ("np.ones(3)", "np.arange(3.0)"),
        ("[0]}", "[5]}"),
        ("power = 1", "power = 2"),
        ("extra=0", "extra=1"),
        ("return 0 +", "return 7 +"),
        ("make(1)", "make(3)"),
        ("gain = 1", "gain = 4"),
        ("return 0.0", "return 0.5"),
    ],
)
def test_the_cache_never_serves_an_edited_cell(old, new, tmp_path):
    before, after = (run_cell(text)["Mine"] for text in (CELL, CELL.replace(old, new)))
    first = before(memory=tmp_path).fit_transform(X)
    assert len(list(tmp_path.rglob("*.entry"))) == 2
    np.testing.assert_array_equal(after(memory=tmp_path).fit_transform(X), after().fit_transform(X))
    assert not np.array_equal(after().fit_transform(X), first)


def test_the_same_cell_is_served_until_a_global_or_the_fit_changes(tmp_path):
    def entries_after(step, training):
        np.testing.assert_array_equal(
            step.fit(training).transform(X),
            clone(step).set_params(memory=None).fit(training).transform(X),
        )
        return len(list(tmp_path.rglob("*.entry")))

    for n_jobs in (None, 2):
        scope = run_cell(CELL)
        step = scope["Mine"](memory=tmp_path, n_jobs=n_jobs)
        assert entries_after(step, X) == 2
    scope["TABLE"][2] = 5
    assert entries_after(step, X) == 4
    assert entries_after(step, X[:1]) == 6


@pytest.mark.parametrize(
    "use", ["import mine\ndef f(i): return", "def f(i):\n import mine\n return"]
)
def test_an_edited_module_is_noticed(use, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for value in (1, 20):
        (tmp_path / "mine.py").write_text(f"def value(): return {value}")
        monkeypatch.delitem(sys.modules, "mine", raising=False)
        importlib.invalidate_caches()
        function = run_cell(f"{use} {{'a': mine.value()}}")["f"]
        assert skt.FunctionExtractor(function, memory=tmp_path).fit_transform(X)[0, 0] == value
    del sys.modules["mine"]


@pytest.mark.parametrize(
    "code",
    [
        "import threading\nLOCK = threading.Lock()\ndef f(): return LOCK",
        "import os\ndef f(): return os.environ['GAIN']",
        "import numpy as np\ndef f(): return np.loadtxt('weights.txt')",
        "def f(): return [float(line) for line in open('weights.txt')]",
        "def f(): return globals()['GAIN']",
    ],
)
def test_code_that_cannot_be_followed_has_no_key(code):
    assert fingerprint(run_cell(code)["f"]) is None
    assert fingerprint(run_cell("def f(): return f")["f"]) is not None


def test_how_an_inner_step_runs_is_not_in_the_key():
    def key(**options):
        return fingerprint(skt.FunctionExtractor(kw_args={"inner": skt.GLCMExtractor(**options)}))

    assert key() == key(n_jobs=2, verbose=True) != key(levels=8)
