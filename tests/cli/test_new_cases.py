"""A case's score depends on that case alone, and a bad row costs only itself."""

import numpy as np
import pandas as pd
import pytest

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import StudyError, StudyWarning
from sktexture.io import source
from sktexture.workflows.predict import load_cases, predict_table

N = 36
K = np.arange(N)
SIGN = (K % 2 == 1) ^ (K % 7 == 0)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("noise"), np.random.default_rng(0)
    for k in K:
        skt.write_image(rng.integers(0, 255, (12, 12), np.uint8), folder / f"{k}.png")
    paths = [str(folder / f"{k}.png") for k in K]
    return pd.DataFrame({"id": K + 100, "path": paths, "label": K % 2, "patient": K})


def fitted(table, file, sep=",", **options):
    table.to_csv(file, sep=sep, index=False)
    result = skt.evaluate(
        skt.make_texture_pipeline(), skt.load_study(file, **options), cv=2, baseline=False
    )
    return skt.load_model(skt.save_model(result, file.with_suffix(".skops")))


def predicted(model, table, file, sep=",", **options):
    table.to_csv(file, sep=sep, index=False)
    return predict_table(model, *load_cases(model, file, **options), None, False).set_index("id")


def drawn_column(rng, mark):
    gap = rng.choice(["", "NA", "n/a", "?", "unknown", "#N/A"])
    kind = rng.integers(4)
    if kind == 0:
        cells = [f"{1 + 3 * s + rng.random():.{rng.choice([0, 1, 3, 3])}f}" for s in SIGN]
        cells = [cell.replace(".", mark) for cell in cells]
    else:
        words = [("+", "-"), ("Male", "Female"), ("4a", "3")][kind - 1]
        cells = [rng.choice([str.upper, str.lower, str])(words[int(s)]) for s in SIGN]
    return np.where(rng.random(N) < 0.15, gap, cells)


@pytest.mark.parametrize("seed", range(8))
def test_any_rows_in_any_order_get_the_scores_that_they_get_among_all(seed, cases, tmp_path):
    rng = np.random.default_rng(seed)
    sep, mark = rng.choice([",", ";", "\t"]), rng.choice([".", ","])
    table = cases.assign(**{name: drawn_column(rng, mark) for name in "xyz"})
    model = fitted(table, tmp_path / "t.csv", sep, clinical=list("xyz"))
    whole = predicted(model, table, tmp_path / "new.csv", sep)["score"]
    study = skt.load_study(tmp_path / "t.csv", clinical=list("xyz"))
    np.testing.assert_allclose(whole, model.predict_proba(study.X)[:, 1])
    subsets = [rng.permutation(N)[:size] for size in (1, 1, 1, 2, 3, 9, N)]
    for rows in [*subsets, np.flatnonzero(~SIGN)]:
        part = predicted(model, table.iloc[rows], tmp_path / "new.csv", sep)["score"]
        np.testing.assert_allclose(part, whole[part.index], rtol=1e-12)


def test_each_bad_row_costs_only_itself(cases, tmp_path, monkeypatch):
    table = cases.assign(psa=(2 + 3 * SIGN + K / 50).astype(str), mm="0.5")
    second = pd.DataFrame({"patient": K, "side": np.where(SIGN, "left", "right")})
    model = fitted(table, tmp_path / "t.csv", clinical=["psa", "side"], join=second, spacing="mm")
    whole = predicted(model, table, tmp_path / "new.csv", join=second)["score"]
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    faults = {1: ("psa", "<0.1"), 2: ("path", ""), 3: ("path", "lost.png"), 4: ("mm", "wide")}
    faults |= {5: ("patient", 99), 6: ("path", "cut.png")}
    for row, (column, cell) in faults.items():
        table.loc[row, column] = cell
    second.loc[7, "side"] = "links"
    reads, read = [], source.read_within
    monkeypatch.setattr(source, "read_within", lambda *a, **k: reads.append(1) or read(*a, **k))
    found = predicted(model, pd.concat([table, table[-1:]]), tmp_path / "new.csv", join=second)
    said = ["'<0.1'", "is empty", "does not exist", "'wide'", "no row has", "cut.png", "'links'"]
    assert [part in error for part, error in zip(said, found["error"][1:8], strict=True)] == [
        True
    ] * 7
    good = found[found["error"].isna()]
    assert len(good) == N - 6
    np.testing.assert_allclose(good["score"], whole[good.index], rtol=1e-12)
    assert N - 7 <= len(reads) < 3 * N


def test_a_model_fitted_by_hand_gets_its_schema_from_what_it_learned(cases, tmp_path):
    table = cases.assign(finding=np.where(SIGN, "+", "-"), age=50 + 9 * SIGN + K % 5)
    study = skt.load_study(table, clinical=["finding", "age"])
    model = skt.make_texture_pipeline().fit(study.X, study.target)
    model = skt.load_model(skt.save_model(model, tmp_path / "m.skops"))
    assert [(c.kind, c.categories) for c in model.saved_["schema"].columns] == [
        ("category", ("+", "-")),
        ("number", ()),
    ]
    found = predicted(model, table[~SIGN], tmp_path / "new.csv")["score"]
    np.testing.assert_allclose(found, model.predict_proba(study.X[~SIGN])[:, 1])


def test_an_external_set_that_was_loaded_by_itself(cases):
    table = cases.assign(sex=np.where(SIGN, "Male", "Female"))

    def control(spell):
        test = skt.load_study(table[24:].assign(sex=spell(table["sex"][24:])), clinical="sex")
        train = skt.load_study(table[:24], clinical="sex")
        result = skt.evaluate(skt.make_texture_pipeline(), train, test=test, cv=2)
        return result.external.controls["clinical"].main["estimate"]

    assert control(lambda words: words.str.upper()) == control(lambda words: words) > 0.7
    with pytest.raises(StudyError, match=r"'sex' holds \['F', 'M'\]"):
        control(lambda words: words.str[0])
    with pytest.warns(StudyWarning, match="In 1 test cases"):
        control(lambda words: words.mask(words.index == 30, "Other"))


def test_the_command_says_what_it_understood_and_reads_the_test_set_alike(cases, tmp_path, capsys):
    table = cases.assign(finding=np.where(SIGN, "+", "-"))
    table[:24].to_csv(tmp_path / "a.csv", index=False)
    table[24:].assign(finding="-").to_csv(tmp_path / "b.csv", index=False)
    options = ["--clinical", "finding", "--test", tmp_path / "b.csv", "--no-pictures", "-q"]
    assert (
        main(list(map(str, ["study", tmp_path / "a.csv", "-o", tmp_path / "out", *options]))) == 0
    )
    said = capsys.readouterr().out
    assert said.index("Clinical: 'finding' ('+', '-')") < said.index("AUC")


@pytest.mark.parametrize(
    "words",
    [
        ["--label", "a", "--label", "b"],
        ["--seed", "1", "--seed=2"],
        ["-o", "other"],
        ["--mask", "m", "--no-mask"],
    ],
)
def test_an_option_given_twice_is_refused(words, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["study", "t.csv", "--output", "out", *words])
    assert (stopped.value.code, "Keep one" in capsys.readouterr().err) == (2, True)
