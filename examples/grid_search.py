"""Search the denoiser, masker, features, selector, SMOTE and SVM together.

python examples/grid_search.py [labels.csv]
"""

import sys
import tempfile

from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study(24, size=32)

features = FeatureUnion([("histogram", skt.HistogramStats()), ("glcm", skt.GLCMExtractor())])
pipeline = Pipeline(
    [
        ("denoise", skt.LPGPCADenoiser()),
        ("mask", skt.OtsuROIMasker()),
        ("features", features),
        ("impute", SimpleImputer()),
        ("select", skt.StatTestSelector()),
        ("scale", StandardScaler()),
        ("smote", SMOTE(random_state=0)),
        ("svm", SVC()),
    ]
)
grid = {
    "denoise__sigma": [0, None],  # 0 leaves the images alone
    "mask__existing": ["keep", "narrow"],
    "features__glcm__levels": [16, 32],
    "select__correction": [None, "fdr"],
    "smote__k_neighbors": [3, 5],
    "svm__C": [1, 10],
}
folds = StratifiedKFold(3) if study.groups is None else StratifiedGroupKFold(3)
search = GridSearchCV(pipeline, grid, cv=folds, scoring="roc_auc", n_jobs=2)
with tempfile.TemporaryDirectory() as cache:  # so that each image is denoised once
    pipeline.set_params(denoise__memory=cache, mask__memory=cache)
    search.fit(study.images, study.target, groups=study.groups)
print(search.best_params_)
print(f"AUC {search.best_score_:.2f}, which is optimistic: the same folds chose the settings.")
