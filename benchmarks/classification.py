"""AUC of the ready-made pipelines on public data, in patient-grouped 5-fold cross-validation."""

from common import data_folder, show

# isort: split
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

import sktexture as skt


def aucs():
    recipes = [("lidc_nodules/labels_density.csv", "lung", skt.make_lung_density_pipeline())] + [
        ("btxrd_bone/labels.csv", name, skt.make_osteosarcoma_pipeline(name))
        for name in ("sym4", "db4", "glcm")
    ]
    for table, name, pipeline in recipes:
        study = skt.load_study(data_folder() / table)
        scores = cross_val_score(
            pipeline,
            study.images,
            study.target,
            groups=study.groups,
            cv=StratifiedGroupKFold(5),
            scoring="roc_auc",
        )
        yield {"table": table, "recipe": name, "AUC": scores.mean()}


if __name__ == "__main__":
    show(list(aucs()), 3)
