"""The lung paper: Otsu's threshold, histogram and GLCM features, and a perceptron.

python examples/lung_density.py [labels.csv]
"""

import sys

from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_validate

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study()

scores = cross_validate(
    skt.make_lung_density_pipeline(),
    study.images,
    study.target,
    groups=study.groups,
    cv=StratifiedKFold() if study.groups is None else StratifiedGroupKFold(),
    scoring={
        "auc": "roc_auc",
        "sensitivity": skt.sensitivity_scorer,
        "specificity": skt.specificity_scorer,
    },
)
print(f"Positive class: {max(study.target)}")
for metric in ("auc", "sensitivity", "specificity"):
    print(f"{metric:12} {scores[f'test_{metric}'].mean():.2f}")
