"""Doubtful cases, a mask for each image, and the change between two."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import sktexture as skt
from sktexture.cli import main
from sktexture.datasets import inspecting
from sktexture.exceptions import StudyError

N = 16


def lesion(rng, sign=1):
    centre, radius = rng.uniform(14, 22, 2), rng.uniform(6, 9)
    mask = np.hypot(*(np.indices((64, 64)) - centre[:, None, None])) < radius
    pixels = 40 + sign * 80 * ndimage.gaussian_filter(mask * 1.0, 1) + rng.normal(0, 8, mask.shape)
    pixels[48:] = -1000
    return skt.Image(pixels, mask, 0.7)


def study_of(images):
    study = skt.simulate_study(N, images_per_patient=1, size=16)
    study.X["image"] = images
    return study


def with_specks(mask):
    return mask | (np.indices(mask.shape) == 44).all(axis=0)


FAULTS = {
    "empty": lambda one, other: one.replace(mask=one.mask & False),
    "whole image": lambda one, other: one.replace(mask=one.mask | True),
    "inverted": lambda one, other: one.replace(mask=~one.mask),
    "tiny": lambda one, other: one.replace(mask=one.mask & (one.mask.cumsum().reshape(64, 64) < 4)),
    "stray pieces": lambda one, other: one.replace(mask=with_specks(one.mask)),
    "in air": lambda one, other: one.replace(mask=np.roll(one.mask, 38, axis=0)),
    "in padding": lambda one, other: one.replace(padding=one.mask),
    "the same as that of case 1": lambda one, other: one.replace(mask=other.mask),
    "off its lesion": lambda one, other: one.replace(mask=one.mask[:, ::-1]),
    "blank": lambda one, other: one.replace(pixels=one.pixels * 0),
    "clipped": lambda one, other: one.replace(pixels=np.minimum(one.pixels, 100)),
    "a copy of that of case 1": lambda one, other: other,
    "intensities are far": lambda one, other: one.replace(pixels=one.pixels + 1024),
    "pixel size is far": lambda one, other: one.replace(spacing=7),
    "no pixel size": lambda one, other: one.replace(spacing=None),
    "no mask": lambda one, other: one.replace(mask=None),
    "cannot be read": lambda one, other: skt.as_images(["lost.png"])[0],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_and_no_sound_case(fault, rng):
    images = [lesion(rng) for _ in range(N)]
    images[5] = FAULTS[fault](images[5], images[0])
    problems = skt.check_study(study_of(images))["problem"]
    assert fault in problems[5]
    assert problems.index[problems != ""].tolist() == ([0, 5] if "case 1" in fault else [5])


def test_dark_lesions_and_one_of_the_other_kind_are_sound(rng):
    images = [lesion(rng, 1 if k == 3 else -1) for k in range(N)]
    images = [one.crop(np.s_[:46, :]) for one in images]
    images[5] = images[5].replace(mask=np.roll(images[5].mask, 20, axis=1))
    problems = skt.check_study(study_of(images))["problem"]
    assert problems.index[problems.str.contains("off its lesion")].tolist() == [5]


def test_what_most_cases_share_is_a_remark(rng):
    images = [lesion(rng) for _ in range(N)]
    for change, words in [(np.invert, "inverted"), (np.fliplr, "no clear edge")]:
        table = skt.check_study(study_of([one.replace(mask=change(one.mask)) for one in images]))
        assert words in table.attrs["remarks"][0]
        assert (table["problem"] == "").all()


@pytest.fixture
def table(tmp_path, rng):
    for k in range(N):
        image = lesion(rng)
        skt.write_image(image, tmp_path / f"{k}.nrrd")
        skt.write_mask(
            image.replace(mask=np.fliplr(image.mask) if k == 5 else image.mask),
            tmp_path / f"{k}m.nrrd",
        )
    rows = [
        {"id": f"<b>{k}", "path": f"{k}.nrrd", "mask": f"{k}m.nrrd", "label": k % 2, "patient": k}
        for k in range(N)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_the_sheet_has_every_case_and_the_doubtful_ones_first(table, tmp_path):
    (tmp_path / "9.nrrd").unlink()
    table.write_text(table.read_text().replace(",11.nrrd,11m.nrrd,1,", ",,,,"))
    assert main(["check", str(table), "-o", str(tmp_path / "out"), "-q"]) == 1
    assert pd.read_csv(tmp_path / "out/check.csv").dropna()["id"].tolist() == [
        "<b>5",
        "<b>9",
        "<b>11",
    ]
    page = (tmp_path / "out/check.html").read_text(encoding="utf-8")
    assert (page.count("<figure>"), page.count("<img"), "<b>" in page) == (N, N - 2, False)
    assert page.index("holds patient data") < page.index("row 7") < page.index("row 2<")


def test_a_study_checks_its_own_reading_and_the_report_lists_it(
    table, tmp_path, capsys, monkeypatch
):
    looks, fit = [], inspecting.edge_fit
    monkeypatch.setattr(inspecting, "edge_fit", lambda *given: looks.append(1) or fit(*given))
    assert main(["study", str(table), "-o", str(tmp_path / "out"), "-q", "--no-pictures"]) == 0
    assert ("Doubtful images or masks: row 7." in capsys.readouterr().out, len(looks)) == (True, N)
    result = skt.evaluate(skt.make_texture_pipeline(), skt.load_study(table), baseline=False)
    for page in (
        tmp_path / "out/report.html",
        skt.write_report(result, tmp_path / "again", pictures=False),
    ):
        assert "<th>Row 7</th><td>The mask may be off" in page.read_text(encoding="utf-8")


def test_each_image_has_its_own_mask_also_in_new_cases(table, tmp_path):
    rows = pd.read_csv(table)
    rows.assign(
        post=rows["path"][::-1].to_numpy(),
        post_mask=rows["mask"][::-1].to_numpy(),
        patient=np.minimum(rows.index, rows.index[::-1]),
    ).to_csv(table, index=False)
    study = skt.load_study(table, image=["path", "post"], mask=["mask", "post_mask"])
    np.testing.assert_array_equal(study.X["post"][0].mask, study.X["path"][N - 1].mask)
    with pytest.raises(StudyError, match="2 columns of masks for 1 of images"):
        skt.load_study(table, mask=["mask", "post_mask"])
    options = [
        "--image",
        "path",
        "--image",
        "post",
        "--mask",
        "mask",
        "--mask",
        "post_mask",
        "--delta",
        "path",
        "post",
    ]
    assert (
        main(
            [
                "study",
                str(table),
                "-o",
                str(tmp_path / "out"),
                "-q",
                "--no-pictures",
                "--folds",
                "2",
                *options,
            ]
        )
        == 0
    )
    features = pd.read_csv(tmp_path / "out/features.csv")
    before, after, change = (
        features.filter(regex=f"^{name}__").to_numpy() for name in ("path", "post", "delta")
    )
    np.testing.assert_allclose(change, after - before, atol=1e-9)
    assert (
        main(
            [
                "predict",
                str(tmp_path / "out/model.skops"),
                str(table),
                "-o",
                str(tmp_path / "s.csv"),
                "-q",
            ]
        )
        == 0
    )
    expected = skt.load_model(tmp_path / "out/model.skops").predict_proba(study.X)[:, 1]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "s.csv")["score"], expected)


def test_a_change_worked_by_hand():
    X = pd.DataFrame({"pre": [skt.Image([[1, 3]])] * 2, "post": [skt.Image([[7, 9]]), None]})
    step = skt.CaseFeatures(skt.HistogramStats("mean"), delta=("pre", "post"))
    np.testing.assert_array_equal(step.fit_transform(X)["delta__hist_mean"], [6, np.nan])
    assert step.feature_info().loc["delta__hist_mean", "family"] == "Statistics"
    with pytest.raises(StudyError, match="two of the columns"):
        step.set_params(delta=("pre", "pre")).fit(X)


@pytest.mark.parametrize(
    ("masks", "doubted"), [(["0m.nrrd", "", ""], [1, 2]), (["x", "y", "z"], [0, 1, 2])]
)
def test_a_few_cases_with_masks_that_are_missing(masks, doubted, table, tmp_path):
    pd.read_csv(table)[:3].assign(mask=masks).to_csv(table, index=False)
    assert main(["check", str(table), "-o", str(tmp_path / "out"), "-q"]) == 1
    assert pd.read_csv(tmp_path / "out/check.csv").dropna().index.tolist() == doubted
