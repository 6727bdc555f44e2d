"""Our filters beside IBSI 2: the response maps of phase 1, and the feature values of phase 2.

It prints every map, a summary of the values, and every miss. With --all it prints every value.
"""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import sktexture as skt


def make_filter(row):
    """Return the filter of a row of IBSI's settings."""
    given = dict(pair.split("=") for pair in row.parameters.split())
    common = {"border": row.padding}
    pooled = common | {"pooling": given.get("rotation_pooling")}
    common["slicewise"] = row.dimensions == 2
    riesz = tuple(map(int, given["order"])) if "order" in given else None
    kind = row.filter.removeprefix("riesz_")
    if kind == "mean":
        return skt.MeanFilter(int(given["support"]), **common)
    if kind == "log":
        sigma, cutoff = float(given["sigma_mm"]), float(given["cutoff"])
        return skt.LoGFilter(sigma, cutoff=cutoff, riesz=riesz, **common)
    if kind == "laws":
        energy = int(given["energy_delta"]) if "energy_delta" in given else None
        return skt.LawsFilter(given["kernel"], energy=energy, **pooled)
    if kind == "wavelet":
        return skt.WaveletFilter(
            given["wavelet"], given["band"], level=int(given["level"]), **pooled
        )
    if kind == "simoncelli":
        return skt.SimoncelliFilter(int(given["level"]), riesz=riesz, **common)
    return skt.GaborFilter(
        float(given["sigma_mm"]),
        float(given["lambda_mm"]),
        gamma=float(given["gamma"]),
        angle=float(given.get("theta_deg", 0)),
        n_angles=round(180 / float(given.get("theta_step_deg", 180))),
        three_planes="orthogonal_planes" in given,
        **pooled,
    )


def settings(root, phase):
    return pd.read_csv(root / f"ibsi2/phase{phase}_tests.csv", index_col=0).fillna("")


def check_maps(root):
    """Return each map's worst error, as a share of the tolerance."""
    rows = []
    for row in settings(root, 1).itertuples():
        phantom, expected = (
            skt.read_image(root / "ibsi2" / path) for path in (row.phantom, row.response_map)
        )
        ours = make_filter(row).fit_transform([phantom])[0, 0].pixels
        share = np.abs(ours - expected.pixels).max() / row.tolerance
        rows.append((row.Index, row.filter, share, share <= 1))
    return pd.DataFrame(rows, columns=["test", "filter", "error / tolerance", "match"])


@cache
def prepared_ct(root, configuration):
    folder = root / "ibsi/ct_phantom/nifti"
    image = skt.read_image(folder / "image/phantom.nii.gz", folder / "mask/mask.nii.gz")
    if configuration == "B":
        resampler = skt.Resampler(1, interpolation="cubic", round_intensities=True)
        image = resampler.fit_transform([image])[0, 0]
    return image.replace(mask=image.roi & (image.pixels >= -1000) & (image.pixels <= 400))


def check_values(root, periodic=()):
    """Return the consensus values with ours, and whether each matches.

    `periodic` names the only configurations to run, with a periodic border for the listed one.
    """
    ours = {}
    for row in settings(root, 2).itertuples():
        if not periodic or row.Index in periodic:
            row = row._replace(padding="periodic") if periodic else row
            step = skt.IBSIExtractor("stat")
            if row.filter != "none":
                step = skt.FilteredFeatures([make_filter(row)], step, original=False)
            values = step.fit_transform([prepared_ct(root, row.Index[-1])])[0]
            for name, value in zip(step.get_feature_names_out(), values, strict=True):
                ours[row.Index, name[name.index("stat_") :]] = value
    table = pd.read_csv(root / "ibsi2/reference_values.csv", sep=";", encoding="utf-8-sig")
    table = table.dropna(subset="consensus_value").drop(columns="feature")
    table = table[table["filter_id"].isin({key for key, _ in ours})]
    table["ours"] = [ours[key] for key in zip(table.filter_id, table.feature_tag, strict=True)]
    error = (table["ours"] - table["consensus_value"]).abs()
    return table.assign(match=error <= table["tolerance"] * (1 + 1e-9))


if __name__ == "__main__":
    root = Path(os.environ["SKTEXTURE_DATA"])
    maps = check_maps(root)
    print(maps.round(3).to_string(index=False))
    print(f"Phase 1: {maps['match'].sum()} of {len(maps)} maps match")
    values = check_values(root)
    print(f"Phase 2: {values['match'].sum()} of {len(values)} values match")
    shown = values if "--all" in sys.argv else values[~values["match"]]
    if len(shown):
        print(shown.to_string(index=False))
    if missed := set(values["filter_id"][~values["match"]]):
        again = check_values(root, periodic=missed)
        print(
            f"With a periodic border, as an unpadded Fourier transform has, {again['match'].sum()} "
            f"of the {len(again)} values of {', '.join(sorted(missed))} match. "
            + ("So the border is the cause." if again["match"].all() else "The cause is unknown.")
        )
