"""What loading notices: damage, sizes, strange state, and steps that have changed."""

import io
import json
import tracemalloc
import zipfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rewritten
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sktexture as skt
from sktexture.exceptions import ModelFileError, ModelFileWarning
from sktexture.features import shape
from sktexture.model_file import archive
from sktexture.preprocessing import resampler
from sktexture.workflows.recipes import make_recipe

HERE = Path(__file__).parent
Y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 3)) + Y[:, None]
GAIN = [1.0]

pytestmark = [
    pytest.mark.filterwarnings("ignore:4 levels of"),
    pytest.mark.filterwarnings("ignore:.*features are significant"),
]


def brightest(image):
    return [GAIN[0] * image.pixels.max()]


def of_name(image):
    return [len(image.name)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


@pytest.fixture(scope="module")
def study():
    return skt.simulate_study(8, size=24)


def with_members(path, change, *, sealed, comment=None):
    """Write the archive again, with its files changed, and its checksum old or new."""
    with zipfile.ZipFile(path) as old:
        members, comment = {name: old.read(name) for name in old.namelist()}, comment or old.comment
    change(members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in members.keys() - {"checksum"} if sealed else members:
            new.writestr(name, members[name])
        if sealed:
            new.writestr("checksum", archive._checksum(new))
        new.comment = comment
    return path


def test_a_change_to_any_one_member_is_refused(path):
    whole = skt.save_model(skt.make_table_pipeline().fit(X, Y), path).read_bytes()
    names = zipfile.ZipFile(io.BytesIO(whole)).namelist()
    for name in names:
        for change in (lambda m, n=name: m.pop(n), lambda m, n=name: m.update({n: m[n] + b" "})):
            path.write_bytes(whole)
            with pytest.raises(ModelFileError, match="damaged, or was changed"):
                skt.load_model(with_members(path, change, sealed=False))


def test_a_file_cannot_shed_its_checksum_by_claiming_the_first_format(path):
    skt.save_model(LogisticRegression().fit(X, Y), path)
    first = b"sktexture model, format 1"
    with_members(path, lambda members: members.pop("checksum"), sealed=False, comment=first)
    with pytest.raises(ModelFileError, match="damaged, or was changed"):
        skt.load_model(path)


def test_undefined_coefficients_are_refused_in_the_first_format_too(path):
    path.write_bytes((HERE / "format_1/model.skops").read_bytes())
    coef = skt.load_model(path)[-1].coef_

    def spoil(members):
        members |= {
            n: m.replace(coef.tobytes(), (coef * np.nan).tobytes()) for n, m in members.items()
        }

    with pytest.raises(ModelFileError, match="coefficients are damaged"):
        skt.load_model(with_members(path, spoil, sealed=False))


def claim_a_huge_array(members):
    header = io.BytesIO()
    stated = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
    np.lib.format.write_array_header_1_0(header, stated)
    members[next(name for name in members if name.endswith(".npy"))] = header.getvalue()


def repeat_endlessly(members):
    """Make a list of ten of the list before it, twelve times over, by skops' references."""
    node = {"__class__": "list", "__module__": "builtins", "__loader__": "ListNode", "content": []}
    nested = node | {"__id__": 1}
    for level in range(2, 14):
        nested = node | {"__id__": level, "content": [nested, *[node | {"__id__": level - 1}] * 9]}
    schema = json.loads(members["schema.json"])
    schema["content"]["model"] = nested
    members["schema.json"] = json.dumps(schema)


def hide_it_in_a_sparse_matrix(members):
    claim_a_huge_array(members)
    name, inner = next(name for name in members if name.endswith(".npy")), io.BytesIO()
    with zipfile.ZipFile(inner, "w") as file:
        file.writestr("data.npy", members[name])
    members[name] = inner.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (claim_a_huge_array, "arrays is truncated"),
        (hide_it_in_a_sparse_matrix, "arrays is truncated"),
        (repeat_endlessly, "too large"),
    ],
)
def test_sizes_are_checked_before_anything_is_allocated(change, message, path):
    with_members(skt.save_model(LogisticRegression().fit(X, Y), path), change, sealed=True)
    tracemalloc.start()
    with pytest.raises(ModelFileError, match=message):
        skt.load_model(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.update(later_=1), "later_, of a newer version"),
        (lambda state: state.update(transform=np.tanh), "replaces NormalScores.transform"),
        (lambda state: state.pop("scores_"), "lacks scores_"),
        (lambda state: state.update(n_features_in_=10**12), "too large"),
        (lambda state: state.update(encoder_=StandardScaler()), "not stored by save_model"),
        (lambda state: state.update(scores_=state["scores_"] * 1.001), "no longer gives"),
    ],
)
def test_only_known_state_is_taken_back(change, message, path):
    rewritten(skt.NormalScores().fit(X), path, lambda packed: change(packed["state"]))
    with pytest.raises(ModelFileError, match=message):
        skt.load_model(path)


def test_what_a_user_pinned_on_a_step_is_not_stored(path):
    model = skt.make_table_pipeline().fit(X, Y)
    model.patients = model[0].patients_ = model[-1].patients = ["Jane Doe"]
    with zipfile.ZipFile(skt.save_model(model, path)) as file:
        assert b"Jane" not in file.read("schema.json")


def test_a_damaged_tree_is_refused_inside_a_frozen_model_too(path):
    def change(packed):
        packed["state"]["estimator"]["state"]["tree_"].children_left[0] = 0

    rewritten(FrozenEstimator(DecisionTreeClassifier().fit(X, Y)), path, change)
    with pytest.raises(ModelFileError, match="trees is damaged"):
        skt.load_model(path)


def nudged(function):
    return lambda *arguments, **options: function(*arguments, **options) * (1 + 1e-4)


@pytest.mark.parametrize(
    ("recipe", "owner", "name", "culprit"),
    [
        ("auto", skt.LBPExtractor, "measure", "CaseFeatures"),
        ("ibsi", skt.IBSIExtractor, "measure", "CaseFeatures"),
        ("lung", skt.HistogramStats, "measure", "FeatureUnion"),
        ("sym4", skt.WaveletEnergyExtractor, "measure", "WaveletEnergyExtractor"),
        ("glcm", SVC, "decision_function", "SVC"),
        ("auto", skt.EvidenceWeighter, "transform", "EvidenceWeighter"),
    ],
)
def test_a_changed_feature_or_library_is_noticed(
    recipe, owner, name, culprit, study, path, monkeypatch
):
    skt.save_model(make_recipe(recipe).fit(study.X, study.target), path, with_cases=True)
    assert skt.load_model(path).saved_["unchecked"] == []
    monkeypatch.setattr(owner, name, nudged(getattr(owner, name)))
    with pytest.raises(ModelFileError, match=f"its {culprit} no longer gives .* sktexture 0"):
        skt.load_model(path)


def test_a_changed_interpolation_is_noticed(study, path, monkeypatch):
    skt.save_model(skt.make_texture_pipeline().fit(study.X, study.target), path)
    monkeypatch.setitem(resampler.ORDERS, "linear", 0)
    with pytest.raises(ModelFileError, match="ImageSettler no longer gives"):
        skt.load_model(path)


def test_a_feature_is_checked_in_a_model_of_volumes_sites_and_clinical_data(path, monkeypatch, rng):
    mask = np.pad(np.ones((3, 8, 8), bool), 2)
    scans = [skt.Image(rng.normal(-600, 99, mask.shape), mask, (5, 0.7, 0.7)) for _ in range(12)]
    cases = pd.DataFrame({"ct": scans, "stage": list("aab") * 4, "site": list("xy") * 6})
    model = skt.make_texture_pipeline(intensity_range="fit", harmonize=True).fit(cases, Y[:12])
    assert skt.load_model(skt.save_model(model, path)).saved_["unchecked"] == []
    features = shape.outline_features
    monkeypatch.setattr(shape, "outline_features", lambda region: features(region) | {"extent": 0})
    with pytest.raises(ModelFileError, match="CaseFeatures no longer gives"):
        skt.load_model(path)


def test_a_users_changed_function_is_noticed_inside_a_column_transformer(study, path):
    cases = study.X.assign(stage=list("ab") * 8)
    columns = [
        (skt.FunctionExtractor(brightest), "image"),
        (OneHotEncoder(handle_unknown="ignore"), ["stage"]),
    ]
    model = make_pipeline(make_column_transformer(*columns), LogisticRegression())
    skt.save_model(model.fit(cases, study.target), path)
    skt.load_model(path, trusted=brightest)
    GAIN[0] = 1.01
    try:
        with pytest.raises(ModelFileError, match="FunctionExtractor no longer gives"):
            skt.load_model(path, trusted=brightest)
    finally:
        GAIN[0] = 1.0


def test_a_step_that_takes_no_made_up_case_is_named(study, path):
    model = make_pipeline(
        skt.FunctionExtractor(of_name), FunctionTransformer(), LogisticRegression()
    )
    with pytest.warns(ModelFileWarning, match="passes through FunctionExtractor, so"):
        skt.save_model(model.fit(study.images, study.target), path)
    assert skt.load_model(path, trusted=of_name).saved_["unchecked"] == ["FunctionExtractor"]


@pytest.mark.parametrize(("error", "is_refused"), [(1e-4, False), (5, True)])
def test_the_denoisers_rounding_is_no_change(error, is_refused, study, path, monkeypatch):
    model = make_pipeline(skt.LPGPCADenoiser(5, fast=True), skt.GLCMExtractor(levels=256), SVC())
    skt.save_model(model.fit(study.images, study.target), path, with_cases=True)
    denoise = skt.LPGPCADenoiser._denoise
    monkeypatch.setattr(skt.LPGPCADenoiser, "_denoise", lambda *given: denoise(*given) + error)
    with pytest.raises(ModelFileError, match="Denoiser no") if is_refused else nullcontext():
        assert skt.load_model(path).saved_["unchecked"] == []


@pytest.mark.parametrize("kind", [skt.GaborFilter, skt.SimoncelliFilter])
def test_rounding_in_a_single_precision_filter_is_no_change(kind, study, path, monkeypatch):
    features = skt.FilteredFeatures(kind(), skt.HistogramStats())
    model = make_pipeline(features, StandardScaler(), LogisticRegression())
    skt.save_model(model.fit(study.images, study.target), path)
    respond = kind.respond
    monkeypatch.setattr(kind, "respond", nudged(respond))
    assert skt.load_model(path).saved_["unchecked"] == []
    monkeypatch.setattr(kind, "respond", lambda *given: respond(*given) * 1.1)
    with pytest.raises(ModelFileError, match=f"{kind.__name__} no longer gives"):
        skt.load_model(path)


def test_a_stored_probe_of_what_follows_such_a_filter_is_passed_over(monkeypatch):
    monkeypatch.setattr(skt.SimoncelliFilter, "respond", nudged(skt.SimoncelliFilter.respond))
    assert skt.load_model(HERE / "format_2/by_hand/filters.skops").saved_["format"] == 2


def test_a_tree_that_reads_beyond_its_columns_is_refused(path):
    def change(packed):
        packed["state"]["tree_"].feature[0] = X.shape[1]

    with pytest.raises(ModelFileError, match="trees is damaged"):
        skt.load_model(rewritten(DecisionTreeClassifier().fit(X, Y), path, change))


def test_the_number_of_cores_is_not_stored(study, path):
    model = make_pipeline(skt.HistogramStats(n_jobs=2), LogisticRegression())
    skt.save_model(model.fit(study.images, study.target), path)
    assert skt.load_model(path)[0].n_jobs is None
