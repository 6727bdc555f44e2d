import os
import pickle
import resource
import shutil
import signal
import tempfile
import tracemalloc
from collections import Counter
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import write_study
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import CacheError, UndefinedFeatureWarning
from sktexture.execution import content, remembering
from sktexture.execution.parallel import usable_threads
from sktexture.io import FileImage, ImageSource
from sktexture.kernels.denoise import slices
from sktexture.kernels.texture import matrices as texture
from sktexture.preprocessing import denoiser

GRID = {"denoise__sigma": [3, 9], "glcm__levels": [8, 16, 32], "svm__C": [1, 10]}


@pytest.fixture
def calls(monkeypatch):
    """Count the calls of the denoising and the GLCM kernel."""
    counts = Counter()

    def counted(name, function):
        def wrapper(*args):
            counts[name] += 1
            return function(*args)

        return wrapper

    monkeypatch.setattr(denoiser, "denoise_slices", counted("denoise", slices.denoise_slices))
    monkeypatch.setattr(
        texture, "cooccurrence_features", counted("glcm", texture.cooccurrence_features)
    )
    return counts


@pytest.fixture
def study(tmp_path):
    return skt.load_study(write_study(tmp_path / "study", n_patients=10))


def pipeline(memory=None):
    denoise = skt.LPGPCADenoiser(5, fast=True, memory=memory)
    return Pipeline(
        [("denoise", denoise), ("glcm", skt.GLCMExtractor(memory=memory)), ("svm", SVC())]
    )


@pytest.mark.parametrize("on_disk", [True, False])
def test_a_search_does_only_its_distinct_work(on_disk, study, calls, tmp_path):
    X = study.images if on_disk else [image.load() for image in study.images]

    def scores(memory):
        search = GridSearchCV(pipeline(memory), GRID, scoring="roc_auc", cv=2).fit(X, study.target)
        return search.cv_results_["mean_test_score"].tolist(), search.decision_function(X).tolist()

    with_cache = scores(tmp_path / "cache")
    assert calls == {"denoise": 20 * 2, "glcm": 20 * 2 * 3}
    assert with_cache == scores(None)
    assert calls["denoise"] > 500


def test_evaluate_caches_by_itself_and_cleans_up(study, calls, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    arguments = (pipeline(), study.images, study.target, study.groups, {"svm__C": [1, 10]})
    result = skt.evaluate(*arguments)
    assert calls == {"denoise": 20, "glcm": 20}
    result.estimator.predict(study.images[:1])
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
    pd.testing.assert_frame_equal(
        result.predictions, skt.evaluate(*arguments, memory=None).predictions
    )


def test_changes_are_recomputed_and_copies_are_not(study, calls, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_SETTLED_NS", 0)
    extractor, path = (
        skt.GLCMExtractor(memory=joblib.Memory(tmp_path, verbose=0)),
        tmp_path / "a.npy",
    )
    pixels = study.images[0].pixels.copy()
    np.save(path, pixels)
    first, before = extractor.fit_transform([path]), path.stat()
    extractor.set_params(n_jobs=2).fit_transform([shutil.copy(path, tmp_path / "b.npy")])
    assert calls["glcm"] == 1
    np.save(tmp_path / "new.npy", pixels.T // 2)
    os.utime(tmp_path / "new.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.replace(tmp_path / "new.npy", path)  # the same size and modification time
    assert not np.array_equal(extractor.transform([path]), first)

    image = skt.Image(pixels)
    variants = [
        image,
        image.replace(mask=pixels > 50),
        image.replace(spacing=2),
        image.replace(name="same"),
    ]
    extractor.transform(variants[:3])
    extractor.transform(variants[3:])
    assert calls["glcm"] == 2 + 3
    pixels[9, 9] += 1
    extractor.transform([image])
    for train in (variants[:1], variants[1:2]):  # another learned range
        extractor.set_params(intensity_range="fit").fit(train).transform(variants[1:2])
    assert calls["glcm"] == 5 + 1 + 2


@pytest.mark.parametrize("keep", [0, 0.5, 0.99, None])
def test_truncated_or_deleted_entries_are_made_again(keep, study, tmp_path):
    steps = pipeline(tmp_path / "cache")[:2]
    expected, step = steps.fit_transform(study.images[:2]), steps[0]
    lazy = pickle.loads(pickle.dumps(step.transform(study.images[:2])))
    pixels = lazy[0, 0].pixels
    for path in list(tmp_path.rglob("*.entry")):
        path.unlink() if keep is None else path.write_bytes(
            path.read_bytes()[: int(path.stat().st_size * keep)]
        )
    np.testing.assert_array_equal(lazy[0, 0].pixels, pixels)
    np.testing.assert_array_equal(steps.transform(study.images[:2]), expected)


def test_a_lazy_result_outlives_changes_to_its_step(study, tmp_path):
    step = skt.LPGPCADenoiser(5, fast=True, memory=tmp_path / "cache")
    lazy = step.fit_transform(study.images[:1])[0, 0]
    pixels = lazy.pixels
    step.set_params(sigma=50)
    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_array_equal(lazy.pixels, pixels)
    assert lazy.load().name == study.ids[0]
    assert (tmp_path / f"cache/sktexture-{skt.__version__}").stat().st_mode & 0o777 == 0o700


def test_warnings_come_from_the_cache_too(tmp_path):
    for _ in range(2):
        with pytest.warns(UndefinedFeatureWarning, match="image 0: 1 pixels"):
            skt.GLCMExtractor(memory=tmp_path).fit_transform([[[1]]])


def test_a_cohort_of_paths_is_never_in_memory(tmp_path, rng):
    paths = [tmp_path / f"{k}.npy" for k in range(60)]
    for path in paths:
        np.save(path, rng.random((400, 400)))
    steps = Pipeline(
        [
            ("window", skt.IntensityWindower(0.1, memory=tmp_path)),
            ("stats", skt.HistogramStats(intensity_range="fit")),
        ]
    )
    steps.fit_transform(paths[:1])
    tracemalloc.start()
    steps.fit_transform(paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 400 * 400 * 8


def test_two_processes_share_a_cache(study, calls, tmp_path):
    steps = pipeline(tmp_path / "cache")[:2]
    both = joblib.Parallel(2)(
        joblib.delayed(clone(steps).fit_transform)(study.images) for _ in range(2)
    )
    np.testing.assert_array_equal(steps.fit_transform(study.images), both[0])
    assert not calls
    # A kernel that was just compiled and its cached copy can differ in the last bit.
    np.testing.assert_allclose(pipeline()[:2].fit_transform(study.images), both[1], rtol=1e-12)


def test_a_failed_write_is_an_error_and_leaves_nothing_wrong(study, tmp_path):
    steps, expected = pipeline(tmp_path / "cache")[:2], pipeline()[:2].fit_transform(study.images)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))  # writes fail as on a full disk
    try:
        with pytest.raises(CacheError, match="is the disk full"):
            steps.fit_transform(study.images)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.rglob("*.entry"))
    np.testing.assert_array_equal(steps.fit_transform(study.images), expected)


@pytest.mark.parametrize("command", ["extract", "study"])
def test_an_interrupted_command_resumes(command, study, calls, tmp_path, monkeypatch, capsys):
    table, cache = tmp_path / "study/labels.csv", tmp_path / "cache"
    arguments = [
        command,
        str(table),
        "--recipe",
        "lung",
        "--cache",
        str(cache),
        "-o",
        str(tmp_path / "out"),
    ]
    main([*arguments[:4], "-o", str(tmp_path / "uninterrupted")])
    needed, kernel = calls.pop("glcm"), texture.cooccurrence_features
    with monkeypatch.context() as patch:
        patch.setattr(
            texture,
            "cooccurrence_features",
            lambda *args: (
                signal.raise_signal(signal.SIGTERM) if calls["glcm"] == 15 else kernel(*args)
            ),
        )
        assert main(arguments) == 130
    assert (main(arguments), calls["glcm"]) == (0, needed)
    assert str(cache) in capsys.readouterr().err


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_nested_jobs_keep_to_the_cores(backend):
    outer = max(joblib.cpu_count(), 2)
    inner = joblib.Parallel(outer, backend=backend)(
        joblib.delayed(usable_threads)(8) for _ in range(4)
    )
    assert (usable_threads(8), inner) == (8, [1] * 4)


def test_a_damaged_entry_is_made_again(tmp_path, rng):
    extractor, X = skt.HistogramStats(memory=tmp_path), [rng.random((8, 8))]
    expected = extractor.fit_transform(X)
    (entry,) = tmp_path.rglob("*.entry")
    assert expected[0].tobytes() in entry.read_bytes()
    entry.write_bytes(entry.read_bytes().replace(expected[0].tobytes(), bytes(48)))
    np.testing.assert_array_equal(extractor.fit_transform(X), expected)


def test_a_compressed_cache_is_smaller_and_the_same(tmp_path):
    def stored(compress):
        memory = joblib.Memory(tmp_path / str(compress), compress=compress, verbose=0)
        image = skt.IntensityWindower(0, 0.5, memory=memory).fit_transform([np.eye(99)])[0, 0]
        np.testing.assert_array_equal(image.pixels, np.eye(99) / 2)
        return sum(path.stat().st_size for path in tmp_path.glob(f"{compress}/**/*.entry"))

    assert 0 < stored(True) < stored(False) / 10


def test_every_field_of_a_source_is_in_the_key(tmp_path):
    skt.write_image([[1, 2]], tmp_path / "a.png")

    @dataclass(frozen=True)
    class Wider(ImageSource):
        new_option: int = 0

    sources = [Wider(str(tmp_path / "a.png"), new_option=k) for k in (0, 1)]
    assert len({content.content_key(FileImage(source)) for source in sources}) == 2


def test_evaluate_leaves_no_cache_in_a_model_from_a_grid(study):
    grid = {"glcm": [skt.GLCMExtractor(levels=8), skt.HistogramStats()]}
    result = skt.evaluate(
        Pipeline([("glcm", "passthrough"), ("svm", SVC())]), study, param_grid=grid, cv=2
    )
    steps = [result.estimator["glcm"], result.best_params[0]["glcm"], *grid["glcm"]]
    assert [step.memory for step in steps] == [None] * 4


@pytest.mark.parametrize("on_disk", [True, False])
def test_without_a_cache_evaluate_measures_each_image_once(on_disk, study, calls, monkeypatch):
    X = study.images if on_disk else [image.load() for image in study.images]
    read = ImageSource.read
    monkeypatch.setattr(ImageSource, "read", lambda files: calls.update(["read"]) or read(files))
    grid = {"svm__C": [1, 10]}
    result = skt.evaluate(pipeline(), X, study.target, study.groups, grid, memory=None, n_jobs=2)
    assert result.importance is not None
    assert calls == Counter(denoise=20, glcm=20, read=2 * 20 * on_disk)
    assert not remembering._memories


def test_images_past_the_memorys_limit_are_made_again_but_not_measured(study, calls, monkeypatch):
    monkeypatch.setattr(remembering, "_IMAGE_BYTES", 0)
    skt.evaluate(pipeline(), study, cv=2, memory=None)
    assert calls["glcm"] == 20 < calls["denoise"]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_the_workers_of_a_search_within_a_model_get_the_studys_cache(backend, study, tmp_path):
    def noted(image):
        with open(tmp_path / "calls", "a") as file:
            file.write(".")
        return image.replace(pixels=image.pixels + 1.0)

    step = skt.FunctionStep(noted, cache_version=1)
    model = Pipeline([("own", step), ("glcm", skt.GLCMExtractor()), ("svm", SVC())])
    with joblib.parallel_config(backend=backend):
        skt.evaluate(GridSearchCV(model, {"svm__C": [1, 2]}, cv=2, n_jobs=2), study, cv=2)
    assert len((tmp_path / "calls").read_text()) < 5 * 20  # and over 12 * 20 without it
