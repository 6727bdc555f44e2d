import numpy as np
import skops.io
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import sktexture as skt
from sktexture.model_file import archive


def ball(*shape):
    offsets = np.indices(shape).T - (np.array(shape) - 1) / 2
    return (((offsets / (np.array(shape) / 2)) ** 2).sum(axis=-1) <= 1).T


def features(extractor, image):
    row = extractor.fit_transform([image])[0]
    return dict(zip(extractor.get_feature_names_out(), row, strict=True))


def apply(step, image):
    return step.fit_transform([image])[0, 0]


@st.composite
def masked_images(draw, ndim=2, max_side=9, top=7):
    """Small images of whole numbers from 0 to `top`, with any mask that is not empty."""
    shape = draw(hnp.array_shapes(min_dims=ndim, max_dims=ndim, max_side=max_side))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    mask = rng.random(shape) < draw(st.sampled_from([0.3, 0.7, 1.0]))
    mask.flat[rng.integers(mask.size)] = True
    return skt.Image(rng.integers(0, draw(st.integers(0, top)) + 1, shape), mask, 1.0)


HOSTILE = "<b>x</b> $a$"


def write_study(folder, seed=0, n_patients=12):
    """Save a simulated study whose ids and labels are harmless only as text."""
    study = skt.simulate_study(n_patients, size=24, effect=0.5, random_state=seed)
    for k, image in enumerate(study.images):
        skt.write_image(image, folder / f"{k}.png")
        skt.write_mask(image, folder / f"{k}m.png")
    rows = range(len(study.images))
    table = study.frame.assign(
        id=[f"=1+{k}" for k in rows],
        label=study.frame.label.replace("fine", HOSTILE),
        patient=study.frame.patient + f"-{seed}",
        path=[f"{k}.png" for k in rows],
        mask=[f"{k}m.png" for k in rows],
    )
    table.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def rewritten(model, path, change):
    """Save a model, and then change the stored state of its outermost object."""
    content = skops.io.load(skt.save_model(model, path), trusted=["sklearn.tree._tree.Tree"])
    change(content["model"])
    archive.write_archive(content, path)
    return path
