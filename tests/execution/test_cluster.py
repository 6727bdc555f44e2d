"""A real Dask cluster of two processes on loopback."""

import os
import signal
from contextlib import ExitStack
from functools import cache

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from helpers import write_study
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.cli import main
from sktexture.io import FileImage


@pytest.fixture(scope="module")
def clusters():
    """Provide a function that gives one cluster's client, until its cache is cleared."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as stack:

        @cache
        def running():
            stack.close()
            cluster = stack.enter_context(LocalCluster(n_workers=2, **options))
            return stack.enter_context(Client(cluster))

        yield running


@pytest.fixture
def client(clusters):
    try:
        clusters().wait_for_workers(2, timeout=15)
    except TimeoutError:  # now and then Dask does not replace a worker that a test has killed
        clusters.cache_clear()
    return clusters()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"), n_patients=140)


def spied(images, folder, fatal=False):
    """Make each image note who reads it. If `fatal`, reading one kills its worker, once."""

    class Spied(FileImage):
        def load(self):
            (folder / str(os.getpid())).touch()
            if fatal and self.name == "=1+30" and not (folder / "killed").exists():
                (folder / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().load()

    return [Spied(image.files, image.name) for image in images]


@pytest.mark.parametrize("fatal", [False, True])
def test_features_equal_one_process_and_only_workers_read(
    fatal, client, table, tmp_path, tmp_path_factory
):
    def steps(memory):
        return make_pipeline(
            skt.OtsuROIMasker(memory=memory), skt.GLCMExtractor(intensity_range="fit")
        )

    images = skt.load_study(table).images
    with parallel_config(backend="dask"):
        found = steps(tmp_path_factory.mktemp("cache")).fit_transform(
            spied(images, tmp_path, fatal)
        )
    np.testing.assert_array_equal(found, steps(None).fit_transform(images))
    readers = {path.name for path in tmp_path.iterdir()}
    assert str(os.getpid()) not in readers
    assert len(readers) >= 2
    assert ("killed" in readers) == fatal


@pytest.mark.parametrize("fatal", [False, True])
def test_a_search_equals_one_process(fatal, client, table, tmp_path):
    study = skt.load_study(table)
    model, grid = make_pipeline(skt.GLCMExtractor(), SVC()), {"glcmextractor__levels": [8, 32]}
    # As lists, the folds and labels travel with each task, and are not lost with a worker.
    splits = StratifiedGroupKFold(3).split(study.images, study.target, study.groups)
    folds, y = [(train.tolist(), test.tolist()) for train, test in splits], study.target.tolist()
    search = GridSearchCV(model, grid, cv=folds, scoring="roc_auc", refit=False)
    expected = search.fit(study.images, y).cv_results_["mean_test_score"]
    with parallel_config(backend="dask"):
        search.fit(spied(study.images, tmp_path, fatal), y)
    np.testing.assert_array_equal(search.cv_results_["mean_test_score"], expected)
    assert (tmp_path / "killed").exists() == fatal


def test_evaluate_survives_a_killed_worker(client, table, tmp_path):
    class Fatal(SVC):
        def fit(self, X, y):
            if not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y)

    study = skt.load_study(table)

    def predictions(classifier):
        model = skt.make_texture_pipeline().set_params(logistic=classifier)
        return skt.evaluate(model, study.images, study.target, study.groups, cv=2).predictions

    with parallel_config(backend="dask"):
        found = predictions(Fatal())
    pd.testing.assert_frame_equal(found, predictions(SVC()))


@pytest.mark.parametrize(("command", "result"), [("extract", "."), ("study", "predictions.csv")])
def test_the_command_line_takes_a_scheduler(command, result, client, tmp_path):
    arguments = [command, str(write_study(tmp_path)), "--recipe", "lung", "-o"]
    with get_task_stream(client) as stream:
        cluster = ["--scheduler", client.scheduler.address, "--cache", str(tmp_path / "cache")]
        assert main([*arguments, str(tmp_path / "there"), *cluster]) == 0
    assert main([*arguments, str(tmp_path / "here")]) == 0
    assert stream.data
    assert (tmp_path / "there" / result).read_text() == (tmp_path / "here" / result).read_text()


def test_no_process_measures_an_image_twice(client, table, tmp_path):
    def mean(image):
        with open(tmp_path / str(os.getpid()), "a") as file:
            file.write(f"{image.name}\n")
        return [image.pixels.mean()]

    class Mean(skt.Extractor):
        def extract(self, image):
            return mean(image)

    with parallel_config(backend="dask"):
        skt.evaluate(make_pipeline(Mean(), SVC()), skt.load_study(table), baseline=False)
    measured = {path.name: path.read_text().split() for path in tmp_path.iterdir()}
    assert str(os.getpid()) not in measured
    assert len({name for names in measured.values() for name in names}) == 280
    assert all(len(names) == len(set(names)) for names in measured.values())
