import re
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.report import cases, figures, settings, wording
from sktexture.report.checklist import fill_checklist
from sktexture.report.extras import Extras

HOSTILE = "<i>$x^$</i>"
X = np.random.default_rng(0).normal(size=(40, 2))
Y = np.where(X[:, 0] > 0.5, "ill", "well")


def page_of(result, folder, **options):
    return skt.write_report(result, folder, **options).read_text(encoding="utf-8")


def shown(page):
    return re.findall(r'alt="([^"]*)"', page)


@pytest.mark.parametrize(
    ("kind", "plot", "words"),
    [
        ("classes", "Decision curve", "Brier score"),
        ("value", "Observed against predicted", "Calibration slope"),
        ("survival", "Kaplan-Meier curves", "with the event"),
    ],
)
def test_every_kind_of_study_gets_every_part(kind, plot, words, cohort, rng, tmp_path):
    time = rng.uniform(1, 9, 20).repeat(2)
    y = {
        "classes": np.array(["a", "b", "c", HOSTILE]).repeat(10),
        "value": time,
        "survival": np.rec.fromarrays([np.arange(40) > 7, time], names="event,time"),
    }[kind]
    frame = cohort.X.assign(**{HOSTILE: [HOSTILE, "other"] * 20})
    ids, sites = [f"{HOSTILE}{k}" for k in range(40)], ([HOSTILE] * 2 + ["b"] * 2) * 10
    model = skt.make_texture_pipeline(outcome=kind)
    page = page_of(skt.evaluate(model, frame, y, cohort.groups, ids=ids, sites=sites), tmp_path)
    assert "could not be made" not in page
    assert {plot, "Importance"} <= set(shown(page))
    assert page.count('alt="Evidence map') >= 3
    for part in [words, "40 cases from 20 patients at 2 sites", "Results by site", "<th>30. "]:
        assert part in page
    assert "0.7 x 0.7 mm" in page
    assert "32 levels over each ROI" in page
    assert ("AUC" in re.sub('src="[^"]*"', "", page)) == (kind == "classes")
    assert "<i>" not in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_a_part_that_fails_is_named_and_costs_nothing(monkeypatch, tmp_path):
    def fail(*_, **__):
        raise OSError("/scans/Jane Doe")

    monkeypatch.setattr(wording, "plot_roc", fail)
    page = page_of(skt.evaluate(LogisticRegression(), X, Y, range(40)), tmp_path)
    assert "ROC curves (OSError)" in page
    assert "Jane" not in page
    assert "Confusion matrix" in shown(page)


def test_pictures_show_otsus_roi_and_no_uid(monkeypatch, cohort):
    drawn = []
    monkeypatch.setattr(
        cases, "plot_roi", lambda image, ax: drawn.append(image) or skt.plot_roi(image, ax=ax)
    )
    images = [image.replace(mask=None) for image in cohort.images]
    model = make_pipeline(skt.OtsuROIMasker(), skt.HistogramStats(), DummyClassifier())
    ids = [f"1.2.840.113619.2.55.{k}" for k in range(40)]
    result = skt.evaluate(model, images, cohort.target, cohort.groups, ids=ids)
    worst = [case for case in cases.example_cases(result, True, Extras()) if case.is_worst]
    rows = [int(case.id.split()[1]) - 1 for case in worst]
    assert len(set(cohort.groups[rows])) == 6
    for row, image in zip(rows, drawn, strict=True):
        assert np.mean(image.mask == cohort.images[row].mask) > 0.95


@pytest.mark.parametrize(("text", "pictures"), [(True, True), (False, False)])
def test_no_evidence_map_where_no_picture_may_be(text, pictures, cohort):
    images = [image.replace(burned_in_text=text) for image in cohort.images]
    model = make_pipeline(skt.HistogramStats(), DummyClassifier())
    result = skt.evaluate(model, images, cohort.target, cohort.groups, baseline=False)
    examples = cases.example_cases(result, pictures, Extras())
    assert {(case.picture, case.evidence) for case in examples} == {(None, None)}


def test_a_rule_that_the_predictions_break_is_not_claimed():
    result = skt.evaluate(DummyClassifier(strategy="uniform"), X, Y, range(40))
    assert "a rule of its own" in settings.threshold_in_words(result)


def test_the_table_of_metrics_has_the_further_ones_and_the_sites(tmp_path):
    result = skt.evaluate(LogisticRegression(), X, Y, range(40), sites=["a", "b"] * 20, cv=2)
    skt.write_report(result, tmp_path)
    written = pd.read_csv(tmp_path / "metrics.csv", index_col="metric")[["estimate", "low", "high"]]
    further = skt.further_metrics(result)
    np.testing.assert_allclose(written.loc[further.index], further)
    np.testing.assert_allclose(written.loc["site_b_auc"], skt.metrics_by_site(result).iloc[1, 2:])


def test_learned_binning_is_given_as_values():
    model = make_pipeline(skt.GLCMExtractor(levels=16, intensity_range="fit"))
    model.fit([np.tile([10.0, 50.0], (8, 4))] * 3)
    assert settings.settled(model) == [("Binning in GLCMExtractor", "16 levels from 10 to 50")]


def test_the_checklist_claims_only_what_was_done(cohort):
    bare = fill_checklist(skt.evaluate(SVC(), X, Y), False)
    model = make_pipeline(skt.IBSIExtractor("stat"), skt.CorrelationFilter(), SVC())
    full = fill_checklist(skt.evaluate(model, cohort, sites=list("aaaabbbb") * 5, cv="site"), True)
    assert len(bare) == len(full) == 30
    for number, without, done in [
        (4, "No sites", "Sites named: 2"),
        (12, "No extractor", "follow IBSI"),
        (15, "no step", "CorrelationFilter"),
        (18, "No patients", "No patient is in two folds"),
        (19, "No controls", "outline"),
        (22, "not assessed", "held-out"),
        (27, "no external", "Each site was left out"),
    ]:
        assert without in bare[number - 1].found
        assert done in full[number - 1].found
        assert done not in bare[number - 1].found
    for number in (1, 2, 3, 5, 6, 7, 10, 28, 29, 30):
        assert (full[number - 1].found, bool(full[number - 1].to_do)) == ("", True)


def test_the_worst_of_survival_is_an_early_event_at_low_risk():
    time = np.exp(-X[:, 0])
    time[odd := X[:, 0].argmin()] = 0.01
    y = np.rec.fromarrays([np.ones(40, bool), time], names="event,time")
    result = skt.evaluate(skt.make_table_pipeline("survival"), X, y, range(40))
    worst = next(case for case in cases.example_cases(result, True, Extras()) if case.is_worst)
    assert (worst.id, worst.words) == (f"Case {odd + 1}", "had the event, predicted low risk")


def test_a_branched_model_per_patient_in_repeats(cohort, tmp_path):
    branch = make_pipeline(skt.OtsuROIMasker(), skt.HistogramStats())
    model = make_pipeline(ColumnTransformer([("a", branch, ["image"])]), DummyClassifier())
    result = skt.evaluate(model, cohort, per_patient=True, n_repeats=2, baseline=False)
    page = page_of(result, tmp_path)
    assert "could not be made" not in page
    assert "before the model branches" in page
    assert "5 folds of 4 patients, each held out in turn, dealt 2 times" in page
    assert "20 patients scored" in page


def test_a_high_risk_is_no_mistake_just_because_others_were_censored_sooner():
    x = np.r_[np.linspace(-1, 1, 30), np.zeros(30)][:, None]
    time = np.r_[np.linspace(90, 10, 30), np.linspace(1, 2, 30)]
    y = np.rec.fromarrays([np.arange(60) < 30, time], names="event,time")
    result = skt.evaluate(skt.RidgeCox(), x, y, range(60))
    assert result.main.estimate == 1
    worst = [case.id for case in cases.example_cases(result, True, Extras()) if case.is_worst]
    assert all(45 < time[row] < 55 for row in worst)


def test_the_page_says_what_its_counts_and_choices_are_of(tmp_path):
    y, patients = np.array(list("abc") * 20)[:40].repeat(2), np.arange(40).repeat(2)
    table, folds = X.repeat(2, axis=0), list(GroupKFold(2).split(patients, y, patients))
    options = {"cv": folds, "per_patient": True, "test": (-table, y, patients + 40)}
    result = skt.evaluate(RidgeClassifierCV([1 / 3]), table, y, patients, **options)
    page = page_of(result, tmp_path)
    for words in ["test set, 40 patients", "2 given folds", "alpha=0.333<", "c against the rest"]:
        assert words in page
    assert "choice made on all cases" not in page


@pytest.mark.parametrize(
    "y",
    [np.array(["n" * length, "b"]).repeat(20) for length in (10, 15, 20, 45)]
    + [X[:, 0] * scale for scale in (1e-3, 1e5)],
)
def test_no_label_of_a_plot_is_cut_off(y):
    model = LogisticRegression() if y.dtype.kind == "U" else skt.TunedRidge()
    comparison = skt.compare({"model": model}, X, y)
    for caption, draw in figures.of_results(comparison).items():
        with urlopen(draw()) as file:
            ink = np.asarray(Image.open(file).convert("L")) < 255
        assert ink.sum() == ink[1:-1, 1:-1].sum(), caption
