"""What the page says of the model, the outcome and the sites."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import write_study
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import StudyWarning
from sktexture.report.methods import harmonizing_in_words

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(48, 2)), columns=["a", "b"])


def page_of(result, folder):
    return skt.write_report(result, folder, pictures=False).read_text(encoding="utf-8")


def harmonized(sites, **design):
    model = make_pipeline(skt.ComBat(), LogisticRegression())
    with pytest.warns(StudyWarning, match="ComBat"):
        return skt.evaluate(model, TABLE, [0, 1] * 24, range(48), sites=sites, **design)


@pytest.mark.parametrize("sites", [["A", "B", "C"], [1.0, 2.0, 3.0], ["A ", "B", "C"]])
def test_combat_adjusts_no_site_that_is_left_out(sites):
    result = harmonized(np.repeat(sites, 16), cv="site")
    (note,) = (note for note in result.notes if "ComBat" in note)
    assert "adjusted no held-out case" in note
    assert "adjusted no held-out case" in harmonizing_in_words(result)


def test_the_unadjusted_sites_are_all_named():
    outside = (TABLE + 1, [0, 1] * 24, range(48, 96), range(48, 96), ["z"] * 48)
    rare = harmonized(["A"] * 23 + ["B"] * 23 + ["x", "y"], test=outside)
    assert any("['x', 'y', 'z']" in note for note in rare.notes)


def test_the_methods_describe_the_model(cohort, tmp_path):
    masked = [image.replace(mask=image.roi) for image in cohort.images]
    X = pd.DataFrame({"t1": masked, "flair": masked, "age": range(40)})
    model, sites = skt.make_texture_pipeline(harmonize=True), ["A", "A", "B", "B"] * 10
    result = skt.evaluate(model, X, cohort.target, cohort.groups, sites=sites)
    page = page_of(result, tmp_path)
    methods = page[page.index("<h2>Methods") : page.index("<h3>Parameters")]
    for words in [
        "2 images: t1 and flair",
        "(t1) were resampled to 0.7 x 0.7 mm",
        f"{result.features.shape[1] - 1} features: shape, intensity",
        "clinical columns were age",
        "by a variant of ComBat",
        "come from a ridge logistic regression",
    ]:
        assert words in methods
    assert "no mask" not in methods
    added = result.baseline_difference
    assert f'{added.estimate:+.3f} <span class="range">{added.low:+.3f} to' in page


def test_a_value_and_survival_are_named(tmp_path, rng):
    table = write_study(tmp_path)
    more = {"ki67": rng.uniform(1, 9, 24), "months": rng.uniform(1, 9, 24), "dead": 1}
    pd.read_csv(table).assign(**more).to_csv(table, index=False)
    assert main(["study", str(table), "--value", "ki67", "-o", str(tmp_path / "out")]) == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert re.findall("<h1>(.*)</h1>", page) == ["Texture study: ki67"]
    study = skt.load_study(table, time="months", event="dead")
    result = skt.evaluate(skt.make_texture_pipeline(outcome="survival"), study)
    assert "Time (months)" in skt.plot_kaplan_meier(result).ax_.get_xlabel()
    assert "Outcome: survival (time: months, event: dead)" in page_of(result, tmp_path)


def test_a_feature_that_harmonizing_erases_is_named(rng):
    sites = np.repeat(["A", "B"], 20)
    table = pd.DataFrame({"kept": rng.normal(size=40), "zones": 1.0 * (sites == "A")})
    model = make_pipeline(skt.ComBat(robust=True), skt.make_table_pipeline())
    result = skt.evaluate(model, table, np.arange(40) % 2, range(40), sites=sites, cv=2)
    assert harmonizing_in_words(result).endswith("these were zones.")
