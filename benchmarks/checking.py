"""How many spoiled masks check_study finds, how many good cases it doubts, and how fast."""

import sys

import common
import numpy as np
import pandas as pd
import PIL.Image
from scipy import ndimage

import sktexture as skt

SETS = ("lidc_nodules", "tcga_lgg", "breast_usg", "thyroid_usg")
MISPLACED = ("moved", "mirrored", "another case's")
KINDS = (*MISPLACED, "inverted", "empty", "full", "tiny", "stray pieces")
SEED = int(sys.argv[1]) if sys.argv[1:] else 100
ROUNDS = 4


def spoiled(kind, mask, other, rng):
    if kind == "moved":
        way = rng.normal(size=2)
        way *= np.sqrt(mask.sum()) * rng.uniform(0.5, 1.2) / np.hypot(*way)
        return ndimage.shift(mask, way.round(), order=0)
    if kind == "another case's":
        return np.asarray(PIL.Image.fromarray(other).resize(mask.shape[::-1]))
    specks = np.zeros(mask.size, bool)
    if kind == "tiny":
        specks[np.flatnonzero(mask)[:4]] = True
        return specks.reshape(mask.shape)
    specks[rng.integers(mask.size, size=5)] = True
    return {
        "mirrored": mask[:, ::-1],
        "inverted": ~mask,
        "empty": mask & False,
        "full": mask | True,
        "stray pieces": mask | specks.reshape(mask.shape),
    }[kind]


def one_round(study, images, among, rng):
    """Spoil one mask in eight. A misplaced one overlaps the true one by a Dice under 0.5."""
    kinds, changed = ["good"] * len(images), list(images)
    for k in rng.permutation(len(images))[: len(images) // 8]:
        while kinds[k] == "good":
            kind, true = rng.choice(among), images[k].mask
            mask = spoiled(kind, true, images[rng.integers(len(images))].mask, rng)
            dice = 2 * (mask & true).sum() / (mask.sum() + true.sum())
            if kind not in MISPLACED or (dice < 0.5 and mask.sum() > true.sum() / 4):
                kinds[k], changed[k] = str(kind), images[k].replace(mask=mask)
    study.X["image"] = changed
    return pd.DataFrame({"kind": kinds, "found": skt.check_study(study)["problem"] != ""})


rows = {}
for name in SETS:
    study = skt.load_study(common.data_folder() / name / "labels.csv")[:300]
    seconds, clean = common.timed(lambda study=study: skt.check_study(study))
    images, rng = [image.load() for image in study.images], np.random.default_rng(SEED)
    cases, moved = (
        pd.concat([one_round(study, images, among, rng) for _ in range(ROUNDS)])
        for among in (KINDS, MISPLACED)
    )
    rows[name] = {
        "cases": len(study),
        "seconds": seconds,
        "doubted, none spoiled": (clean["problem"] != "").mean(),
        "good doubted": cases.query("kind == 'good'")["found"].mean(),
        "spoiled found": cases.query("kind != 'good'")["found"].mean(),
        "found, if all are misplaced": moved.query("kind != 'good'")["found"].mean(),
    } | pd.concat([cases, moved]).groupby("kind")["found"].mean().reindex(KINDS).to_dict()
print(pd.DataFrame(rows).round(3).to_string())
