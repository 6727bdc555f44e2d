"""Steps that users write, and the cache's view of their code."""

import importlib
import subprocess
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
import numpy as np
import sktexture as skt

SCALE, TABLE, SETTINGS = 1, np.ones(3), {"offset": [0]}

class Options:
    power = 1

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
    cache_version = 1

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


def weighted_by(file):
    def weighted(image):
        with open(file.with_suffix(".calls"), "a") as calls:
            calls.write(".")
        return {"value": np.memmap(file, float, "r")[0] * image.load().pixels.max()}

    return weighted


def test_a_function_is_cached_between_runs_only_under_its_version(tmp_path):
    def value(weight, **options):
        np.array([weight], float).tofile(tmp_path / "weight")
        step = skt.FunctionExtractor(function, memory=tmp_path / "cache", **options)
        return step.fit_transform(X)[0, 0]

    function = weighted_by(tmp_path / "weight")
    assert [value(1), value(2)] == [9, 18]
    assert not list(tmp_path.rglob("*.entry"))
    assert [value(1, cache_version=1), value(2, cache_version=1)] == [9, 9]
    assert value(2, cache_version=2) == 18


@pytest.mark.parametrize("memory", ["auto", "folder", None])
def test_code_without_a_version_is_cached_for_one_evaluation(memory, tmp_path):
    images = [skt.Image([[k, k % 2]]) for k in range(1, 11)]
    model = make_pipeline(skt.FunctionExtractor(weighted_by(tmp_path / "weight")), SVC())
    memory = tmp_path / memory if memory == "folder" else memory
    for run, weight in enumerate([1.0, 2.0], 1):
        np.array([weight]).tofile(tmp_path / "weight")
        result = skt.evaluate(model, images, np.arange(10) % 2, memory=memory, baseline=False)
        assert result.features["value"].tolist() == [weight * k for k in range(1, 11)]
        # Each fit also asks its first image for the names, and two images are first in some fold.
        assert len((tmp_path / "weight.calls").read_text()) == run * (10 + 2)
    assert not list(tmp_path.rglob(".sktexture-*"))


def test_functions_of_one_version_are_told_apart(tmp_path):
    def times(factor):
        return lambda image: [factor * image.pixels.max()]

    steps = [skt.FunctionExtractor(times(k), cache_version=1, memory=tmp_path) for k in (1, 2)]
    assert [step.fit_transform(X)[0, 0] for step in steps] == [9, 18]


@pytest.mark.parametrize(
    "code",
    [
        "class Step(skt.HistogramStats): pass",
        "class Base(skt.Extractor):\n cache_version = 1\nclass Step(Base): pass",
        "class Step(skt.FunctionExtractor): pass",
        "import functools, threading\nLOCK = threading.Lock()\n"
        "Step = functools.partial(skt.FunctionExtractor, lambda _: [bool(LOCK)], cache_version=1)",
        "class Mine(skt.Extractor): pass\ndef Step(memory): "
        "return skt.CaseFeatures([skt.HistogramStats(), Mine()], memory=memory)",
    ],
)
def test_nothing_lasts_of_code_that_no_version_covers(code, tmp_path):
    step = run_cell(f"import sktexture as skt\n{code}")["Step"](memory=tmp_path)
    assert len(step.fit_transform(X)) == 2
    assert not list(tmp_path.rglob("*.entry"))


def test_a_built_in_step_does_not_vouch_for_a_function_that_it_is_handed(tmp_path):
    assert skt.HistogramStats(memory=tmp_path).map(lambda image: 1, X) == [1, 1]
    assert not list(tmp_path.rglob("*.entry"))


def test_a_scripts_class_is_served_in_the_next_process(tmp_path):
    script = (
        "import sys, sktexture as skt\n"
        "class Mine(skt.Extractor):\n"
        "    cache_version = 1\n"
        "    def extract(self, image):\n"
        "        print('measured')\n"
        "        return super().extract(image)\n"
        "Mine(memory=sys.argv[1]).fit_transform([[[1, 2]]])"
    )
    said = [subprocess.check_output([sys.executable, "-c", script, tmp_path]) for _ in range(2)]
    assert [text.split() for text in said] == [[b"measured"], []]


def test_a_subclass_inherits_no_promise_to_keep_to_its_reach(tmp_path):
    class Whole(skt.HistogramStats):
        cache_version = 1

        def measure(self, region):
            return [region.image.pixels.sum()] * 6

    pixels = np.zeros((200, 200))
    images = [skt.Image(pixels, np.pad(np.ones((4, 4), bool), 98))]
    step = Whole(memory=tmp_path).fit(images)
    step.transform(images)
    pixels[0, 0] = 7
    assert step.transform(images)[0, 0] == 7
    assert make_pipeline(skt.MeanFilter(3), Whole()).fit_transform(images)[0, 0] > 1


def test_a_function_may_give_a_vector():
    def ends(image):
        return np.percentile(image.pixels, [0, 100])

    found = skt.FunctionExtractor(ends).set_output(transform="pandas").fit_transform(X)
    assert found.to_dict("list") == {"ends_0": [1, 3], "ends_1": [9, 5]}
    step = skt.FunctionExtractor(lambda image: (1, 2)).fit(X)
    assert step.get_feature_names_out().tolist() == ["x_0", "x_1"]
    with pytest.raises(StepError, match="second.*the same features"):
        skt.FunctionExtractor(lambda image: image.pixels[image.pixels < 5]).fit_transform(
            [X[0], X[1].replace(pixels=X[1].pixels - 2)]
        )


def test_how_an_inner_step_runs_is_not_in_the_key():
    def key(**options):
        return fingerprint(
            skt.FunctionExtractor(kw_args={"inner": skt.GLCMExtractor(**options)}).extract
        )

    assert key() == key(n_jobs=2, verbose=True) != key(levels=8)
