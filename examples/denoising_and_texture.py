"""How denoising changes texture features and a classifier's AUC, after simulated noise is added.

python examples/denoising_and_texture.py [labels.csv]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import FeatureUnion

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study()

clean = [image.load() for image in study.images]
sigma = 0.1 * np.median([np.ptp(image.pixels.astype(float)) for image in clean])
rng = np.random.default_rng(0)
noisy = [image.replace(pixels=rng.normal(image.pixels, sigma)) for image in clean]
denoised = skt.LPGPCADenoiser(sigma, n_jobs=-1).fit_transform(noisy)

extractors = [("histogram", skt.HistogramStats()), ("glcm", skt.GLCMExtractor())]
features = FeatureUnion(extractors, verbose_feature_names_out=False).set_output(transform="pandas")
truth = features.fit_transform(clean)
folds = StratifiedKFold() if study.groups is None else StratifiedGroupKFold()
errors = {}
for name, images in {"clean": clean, "noisy": noisy, "denoised": denoised}.items():
    errors[name] = (features.transform(images) - truth).abs().median() / truth.std()
    pipeline = skt.make_lung_density_pipeline()
    aucs = cross_val_score(
        pipeline, images, study.target, groups=study.groups, cv=folds, scoring="roc_auc"
    )
    print(f"{name:9} AUC {aucs.mean():.3f}")
print(f"\nMedian error at sigma {sigma:.3g}, in standard deviations of the clean feature:")
print(pd.DataFrame(errors)[["noisy", "denoised"]].round(2))
