"""Rules at their edges, each worked by hand."""

import numpy as np
import pandas as pd
import pytest
from dicom_files import series, structure_set

import sktexture as skt
from sktexture.evaluation.controls import SIZE
from sktexture.evaluation.patients import find_links
from sktexture.evaluation.verdict import Control, against_controls
from sktexture.exceptions import LeakageWarning, ReadError, ReadWarning
from sktexture.image.summary import Summary
from sktexture.outcomes.base import Output
from sktexture.outcomes.choosing import choose_outcome
from sktexture.outcomes.survival import survival_target


@pytest.mark.parametrize(("high", "words"), [(0.05, "is not shown to beat"), (-0.01, "does worse")])
def test_a_model_is_worse_only_if_its_whole_interval_is(high, words):
    outcome = choose_outcome(np.array([0, 1]), 2, [skt.make_table_pipeline()], None)
    interval = pd.Series({"estimate": -0.1, "low": -0.2, "high": high})
    controls = {SIZE: Control(interval + 0.8, interval, True)}
    assert words in against_controls(outcome, controls, SIZE, False)


def test_one_header_under_four_ids_of_ten_is_one_patient_and_no_placeholder():
    blank = dict.fromkeys(Summary._fields)
    summaries = [
        Summary(**blank | {"fingerprint": k, "patient_keys": ("same",) * (k < 4)})
        for k in range(10)
    ]
    with pytest.warns(LeakageWarning, match="of one patient"):
        links = find_links(np.arange(10), np.arange(10), [summaries])
    assert links.people.tolist() == [0, 0, 0, 0, 1, 2, 3, 4, 5, 6]


def test_the_median_risk_halves_the_cases_and_is_itself_low(rng):
    X = rng.lognormal(size=(41, 1))
    y = survival_target(np.ones(41, bool), rng.exponential(1 / X[:, 0]))
    model = skt.RidgeCox().fit(X, y)
    risk, outcome = model.predict(X), choose_outcome(y, 41, [model], None)
    assert model.median_risk_ == pytest.approx(np.sort(risk)[20])
    groups = outcome.columns(Output(np.full(41, np.sort(risk)[20]), risk[:, None]))["risk_group"]
    assert np.sum(groups == "high") == 20


def test_no_clinical_column_outweighs_all_the_features(rng):
    y = np.arange(40) % 2
    X = np.c_[rng.normal(size=40), y + rng.normal(0, 0.01, 40)]
    spreads = skt.EvidenceWeighter(clinical=[1]).fit_transform(X, y).std(axis=0)
    np.testing.assert_allclose(spreads, [1, 1])


def test_a_folder_is_one_case_though_each_slice_has_another_patient_id(tmp_path):
    for k in range(3):
        series(tmp_path, np.full((1, 4, 4), k, np.uint16), [k], prefix=f"{k}-", PatientID=f"A{k}")
    assert skt.read_image(tmp_path).pixels[:, 0, 0].tolist() == [0, 1, 2]


def test_a_contour_a_third_of_a_slice_off_is_on_none(tmp_path):
    series(tmp_path / "ct", np.zeros((3, 8, 8), np.uint16), range(3))

    def drawn_at(z):
        square = [(1.5, 1, z), (10.5, 1, z), (10.5, 7, z), (1.5, 7, z)]
        return structure_set(tmp_path / f"{z}.dcm", {"GTV": [square]})

    assert skt.read_image(tmp_path / "ct", drawn_at(1.2)).mask[1].sum() == 9
    with pytest.raises(ReadError, match="between the image's slices"):
        skt.read_image(tmp_path / "ct", drawn_at(1.33))


def test_a_spacing_that_is_two_per_cent_off_is_pointed_out(tmp_path):
    skt.write_image(skt.Image(np.eye(3), spacing=0.7), tmp_path / "a.nrrd")
    study = skt.load_study(pd.DataFrame({"path": [tmp_path / "a.nrrd"]}), spacing=0.714)
    with pytest.warns(ReadWarning, match="keeps its own"):
        study.images[0].load()
