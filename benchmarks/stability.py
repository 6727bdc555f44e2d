"""Agreement between real radiologists on the features that StableFeatures keeps and drops.

It is fitted on one outline per nodule, in half of the patients. The four radiologists' agreement
is then measured in the other half.
"""

from common import data_folder, show

# isort: split
import numpy as np
import pandas as pd

import sktexture as skt


def agreement():
    folder = data_folder() / "lidc_readers"
    table = pd.read_csv(folder / "labels.csv").sort_values(["nodule", "reader"])
    images = [skt.read_image(folder / row.path, folder / row.mask) for row in table.itertuples()]
    images = np.array(images, dtype=object).reshape(-1, 4)
    is_training = pd.factorize(table.patient)[0][::4] % 2 == 0
    stable = skt.StableFeatures().fit(images[is_training, 0])
    readings = [stable.extractor_.transform(reader) for reader in images[~is_training].T]
    between_readers = skt.icc(np.stack(readings, axis=1))
    print(f"{is_training.sum()} training nodules, {(~is_training).sum()} others")
    for name, chosen in (("kept", stable.support_), ("dropped", ~stable.support_)):
        yield {
            "features": name,
            "number": chosen.sum(),
            "median ICC between radiologists": np.nanmedian(between_readers[chosen]),
            "share at 0.75 or more": np.mean(between_readers[chosen] >= 0.75),
        }


if __name__ == "__main__":
    show(list(agreement()))
