"""The bone paper: sym4, db4 and GLCM features compared, with statistical selection and an SVM.

python examples/osteosarcoma.py [labels.csv]
"""

import sys

from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study(20, size=288)

folds = StratifiedKFold() if study.groups is None else StratifiedGroupKFold()
for features in ("sym4", "db4", "glcm"):
    pipeline = skt.make_osteosarcoma_pipeline(features)
    aucs = cross_val_score(
        pipeline, study.images, study.target, groups=study.groups, cv=folds, scoring="roc_auc"
    )
    print(f"{features:5} AUC {aucs.mean():.2f}")
