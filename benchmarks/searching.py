"""What a grid search costs with the cache, which starts empty each time."""

from common import data_folder, show, timed

# isort: split
import tempfile

import numpy as np
from pictologics import preprocessing
from pictologics.features import texture
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sktexture as skt


def arrays(image):
    return np.atleast_3d(image.pixels).astype(float), np.atleast_3d(image.mask).astype(np.uint8)


class Pictologics(TransformerMixin, BaseEstimator):
    """The peer, wrapped as a user would wrap it. Both sides read files with our reader."""

    def __init__(self, compute=None, levels=32):
        self.compute = compute
        self.levels = levels

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        rows = []
        for item in X:
            pixels, mask = item if isinstance(item, tuple) else arrays(item.load())
            binned = preprocessing.discretise_image(pixels, "FBN", mask, n_bins=self.levels)
            rows.append(list(self.compute(binned, mask, self.levels).values()))
        return np.array(rows)


def search_time(steps, grid, X, study):
    classifier = [("impute", SimpleImputer()), ("scale", StandardScaler()), ("svm", SVC())]
    search = GridSearchCV(
        Pipeline(steps + classifier), grid, cv=StratifiedGroupKFold(), scoring="roc_auc"
    )
    return timed(lambda: search.fit(X, study.target, groups=study.groups))[0], search.best_score_


def with_the_denoiser():
    study = skt.load_study(data_folder() / "btxrd_bone/labels.csv")
    one_pass = Pipeline([("denoise", skt.LPGPCADenoiser()), ("glcm", skt.GLCMExtractor())])
    one_pass.fit_transform(study.images[:9])
    single, _ = timed(lambda: one_pass.fit_transform(study.images))
    with tempfile.TemporaryDirectory() as cache:
        steps = one_pass.set_params(denoise__memory=cache, glcm__memory=cache).steps
        whole, _ = search_time(
            steps, {"glcm__levels": [16, 32, 64], "svm__C": [1, 10]}, study.images, study
        )
    return {"one pass s": single, "30 fits s": whole, "passes": whole / single}


def against_pictologics():
    grid = {"features__levels": [16, 32, 64, 128], "svm__C": [1, 10]}
    tasks = [
        (
            "2-D GLCM",
            ("path", "mask"),
            skt.GLCMExtractor("all", aggregation="merge"),
            texture.calculate_glcm_features,
        ),
        (
            "3-D textures",
            ("volume", "volume_mask"),
            skt.IBSIExtractor("texture", aggregation="3D_comb"),
            texture.calculate_all_texture_features,
        ),
    ]
    for name, columns, extractor, compute in tasks:
        study = skt.load_study(data_folder() / "lidc_nodules/labels.csv", *columns)
        images = [image.load() for image in study.images]
        pairs = [arrays(image) for image in images]
        extractor.fit_transform(images)
        Pictologics(compute).transform(pairs)
        for source, ours, theirs in [
            ("files", study.images, study.images),
            ("memory", images, pairs),
        ]:
            peer, peer_auc = search_time([("features", Pictologics(compute))], grid, theirs, study)
            plain, auc = search_time([("features", extractor)], grid, ours, study)
            with tempfile.TemporaryDirectory() as cache:
                caching = clone(extractor).set_params(memory=cache)
                cached, _ = search_time([("features", caching)], grid, ours, study)
            yield {
                "features": name,
                "from": source,
                "peer s": peer,
                "times faster": peer / cached,
                "without the cache": peer / plain,
                "AUC": auc,
                "peer's AUC": peer_auc,
            }


if __name__ == "__main__":
    show([with_the_denoiser()])
    show(list(against_pictologics()))
