"""PyRadiomics' parameter files, names and numbers."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import SimpleITK
from dicom_files import series
from numpy.testing import assert_allclose
from pyradiomics_cases import CASES, FEW, VALUES, condensed, simulate
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture import radiomics
from sktexture.cli import main
from sktexture.exceptions import (
    ImageError,
    ParameterError,
    ParameterWarning,
    ReadWarning,
    SizeLimitError,
)
from sktexture.radiomics.featureextractor import RadiomicsFeatureExtractor

EXPECTED = json.loads(VALUES.read_text())
pytestmark = pytest.mark.filterwarnings("ignore:The ROI fills one grey level")


def saved(folder, ndim=3, kind="whole", ending="nrrd"):
    paths = [str(folder / f"{name}.{ending}") for name in ("image", "mask")]
    for image, path in zip(simulate(ndim, kind), paths, strict=True):
        SimpleITK.WriteImage(image, path)
    return paths


@pytest.mark.parametrize("name", CASES)
def test_the_keys_and_values_are_pyradiomics_own(name, tmp_path):
    ndim, kind, params = CASES[name]
    extractor, as_maps = skt.PyRadiomicsExtractor(params), "voxelSetting" in params
    for pair in (simulate(ndim, kind), paths := saved(tmp_path, ndim, kind)):
        found = condensed(extractor.execute(*pair, voxelBased=as_maps))
        assert list(found) == list(EXPECTED[name])
        assert found == pytest.approx(EXPECTED[name], rel=1e-6, abs=1e-7)
    if not as_maps:
        row = (
            extractor.set_output(transform="pandas").fit_transform([skt.read_image(*paths)]).iloc[0]
        )
        features = {key: value for key, value in EXPECTED[name].items() if "diagnostics" not in key}
        assert list(row.index) == list(features)
        assert row.to_dict() == pytest.approx(features, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("case", ["brain1", "breast1"])
def test_pyradiomics_own_baseline(case, data):
    found = skt.PyRadiomicsExtractor(voxelArrayShift=2000).execute(
        *radiomics.getTestCase(case, data / "pyradiomics_cases")
    )
    files = (data / "pyradiomics_cases/baseline").glob("*.csv")
    baseline = pd.concat(pd.read_csv(file, index_col=0).get(case) for file in files)
    shared = [key for key in found if key in baseline.index and key.startswith("original")]
    # The baseline is of a later version, whose mesh differs.
    shared = [
        key
        for key in shared
        if not key.endswith(("MeshVolume", "Sphericity", "SurfaceArea", "SurfaceVolumeRatio"))
    ]
    assert len(shared) > 100
    assert_allclose([found[key] for key in shared], baseline[shared].astype(float), rtol=1e-6)


@pytest.mark.parametrize(
    ("ndim", "ending", "kind"),
    [(2, "nii.gz", "shape2D"), (3, "nii.gz", "shape"), (3, "mha", "shape")],
)
def test_a_volume_of_one_slice_is_not_a_flat_image(ndim, ending, kind, tmp_path):
    paths = [tmp_path / f"{name}.{ending}" for name in ("image", "mask")]
    for image, path in zip(simulate(3), paths, strict=True):
        SimpleITK.WriteImage(image[:, :, 4:5] if ndim == 3 else image[:, :, 4], str(path))
    assert f"original_{kind}_Elongation" in skt.PyRadiomicsExtractor({}).execute(*paths)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting: {binwith: 5}", "'binwith' is no key of setting.*'binWidth'"),
        ("inputImage: {Original: {}}", "'inputImage'.*'imageType'"),
        ("binWidth: 5", "Move it under 'setting'"),
        ("imageType: {Log: {}}", "'Log'.*'LoG'"),
        ("featureClass: {glcm: [Homogenity]}", "'Homogenity' is no feature of glcm"),
        ("featureClass: {glcm: Contrast}", "must list features"),
        ("setting: {binWidth: -1}", "binWidth must be a number above 0"),
        ("setting: {interpolator: bspline}", "'sitkBSpline'"),
        ("setting: {normalize: 1}", "true or false"),
        ("setting:\n  label: 1\n  label: 2", "not valid YAML.*duplicate"),
        ("setting: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("[" * 20_000, "not valid YAML"),
        ("- 1", "holds no keys"),
        ("setting: {sigma: [&a [1, 1], &b [*a, *a], [*b, *b]]}", "sigma must be a list"),
    ],
    ids=lambda text: text[:25],
)
def test_an_invalid_file_is_named_with_its_fault(text, message, tmp_path):
    (path := tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ParameterError, match=f"p.yaml: .*{message}"):
        skt.PyRadiomicsExtractor(path).execute(*simulate(2))


def test_files_of_either_kind_and_their_limit(tmp_path):
    (tmp_path / "p.yaml").write_text("setting: {geometryTolerance: 1e-4, weightingNorm: infinity}")
    (tmp_path / "p.json").write_text(
        '{\t"setting": {"geometryTolerance": 1e-4, "weightingNorm": "infinity"}}'
    )
    first, second = (
        skt.PyRadiomicsExtractor(tmp_path / n).parameters() for n in ("p.yaml", "p.json")
    )
    assert first == second
    (tmp_path / "p.yaml").write_text("#" * 100_001)
    with pytest.raises(SizeLimitError):
        skt.PyRadiomicsExtractor(tmp_path / "p.yaml").parameters()


@pytest.mark.parametrize(
    ("params", "kind", "message"),
    [
        ({"setting": {"label": 2}}, "whole", "no label 2. It holds: 1"),
        ({"setting": {"minimumROIDimensions": 3}}, "slice", "along 2 axes"),
        ({"setting": {"minimumROISize": 9999}}, "whole", "minimumROISize"),
        ({"setting": {"resegmentRange": [5000]}}, "whole", "leaves 0 pixels"),
        ({"setting": {"resampledPixelSpacing": [1, 1]}}, "whole", "3 axes"),
        ({"setting": {"force2D": True}}, "whole", "shape2D needs one"),
        ({}, "cropped", "correctMask"),
        ({"setting": {"resampledPixelSpacing": [0.001] * 3}}, "whole", "limit"),
        ({"setting": {"binWidth": 1e-6}}, "whole", "limit"),
    ],
)
def test_cases_that_are_refused(params, kind, message):
    with pytest.raises((ImageError, SizeLimitError), match=message):
        skt.PyRadiomicsExtractor(params).execute(*simulate(3, kind))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (
            {"setting": {"binWidth": 9000, "normalize": False}, "imageType": {"Square": {}}},
            "one grey level.*square",
        ),
        ({"imageType": {"LoG": {}}}, "no sigma"),
        ({"imageType": {"LoG": {"sigma": [40]}}}, "too small"),
        (
            {"imageType": {"Original": {"normalize": True}}},
            "normalize under Original has no effect",
        ),
        ({"featureClass": {"glcm": ["Dissimilarity"]}}, "no longer computes"),
    ],
)
def test_no_setting_fails_in_silence(params, message):
    with pytest.warns(ParameterWarning, match=message):
        skt.PyRadiomicsExtractor(params).execute(*simulate(3))


def test_a_tolerated_mask_that_is_misplaced_is_remarked():
    (image, mask), extractor = (
        simulate(3),
        skt.PyRadiomicsExtractor({"featureClass": FEW}, geometryTolerance=2),
    )
    expected = extractor.execute(image, mask)["original_firstorder_Mean"]
    mask.SetOrigin(np.add(mask.GetOrigin(), 1e-3))
    extractor.execute(image, mask)
    mask.SetOrigin(np.add(mask.GetOrigin(), 1))
    with pytest.warns(ReadWarning, match="misplaced"):
        assert extractor.execute(image, mask)["original_firstorder_Mean"] == expected


@pytest.mark.parametrize("kind", [skt.PyRadiomicsExtractor, RadiomicsFeatureExtractor])
def test_the_methods_that_scripts_use(kind):
    def features():
        return [key for key in extractor.execute(*simulate(3)) if "diagnostics" not in key]

    params = {"featureClass": {"ngtdm": None}}
    with pytest.warns(ParameterWarning, match="enableCExtensions is no setting"):
        extractor = kind(
            params, binWidth=5, interpolator=SimpleITK.sitkBSpline, enableCExtensions=True
        )
    extractor.disableAllFeatures()
    assert features() == []
    extractor.enableFeaturesByName(firstorder=["Skewness", "Mean"])
    extractor.enableImageTypeByName("Original", False)
    extractor.enableImageTypeByName("LoG", customArgs={"sigma": [1.0]})
    assert features() == [f"log-sigma-1-0-mm-3D_firstorder_{name}" for name in ("Skewness", "Mean")]
    extractor.addProvenance(False)
    assert len(extractor.execute(*simulate(3))) == 2
    assert (extractor.settings["binWidth"], params) == (5, {"featureClass": {"ngtdm": None}})
    assert radiomics.getFeatureClasses()["shape"].getFeatureNames()["Compactness1"] is True


def test_a_saved_model_holds_the_parameters_and_not_their_path(cohort, tmp_path):
    (path := tmp_path / "secret.json").write_text(json.dumps({"featureClass": FEW}))
    model = make_pipeline(skt.PyRadiomicsExtractor(path), skt.make_table_pipeline())
    model = clone(model).fit(cohort.images, cohort.target)
    path.unlink()
    file = skt.save_model(model, tmp_path / "m.skops")
    assert b"secret" not in zipfile.ZipFile(file).read("schema.json")
    for copy in (skt.load_model(file), pickle.loads(pickle.dumps(model))):
        assert_allclose(copy.predict_proba(cohort.images), model.predict_proba(cohort.images))
    assert model[0].feature_info().family.unique().tolist() == [
        "Statistics",
        "Co-occurrence",
        "Run length",
    ]


def test_the_commands_take_its_batch_table(tmp_path, rng):
    (params := tmp_path / "p.yaml").write_text(
        f"featureClass: {FEW}\nsetting: {{resampledPixelSpacing: [1, 1, 2], label: 2}}"
    )
    image, mask = simulate(3)
    labels = SimpleITK.GetImageFromArray(
        SimpleITK.GetArrayFromImage(mask) * np.uint8(1 + (np.arange(13) > 6))
    )
    labels.CopyInformation(mask)
    SimpleITK.WriteImage(labels, str(tmp_path / "mask.nrrd"))
    for k in range(12):
        SimpleITK.WriteImage(image + 9 * k, str(tmp_path / f"{k}.nrrd"))
    table = pd.DataFrame(
        {
            "ID": range(12),
            "Image": [f"{k}.nrrd" for k in range(12)],
            "Mask": "mask.nrrd",
            "Label": ["1", "2", ""] * 4,
        }
    )
    table.to_csv(tmp_path / "batch.csv", index=False)
    table.assign(grade=list("ab") * 6).to_csv(tmp_path / "study.csv", index=False)

    def run(*words):
        assert main([*map(str, words), "-q"]) == 0

    run("extract", tmp_path / "batch.csv", "--params", params, "-o", tmp_path / "f.csv")
    found = pd.read_csv(tmp_path / "f.csv")
    assert "label" not in found
    for k, label in enumerate([1, 2, 2]):
        expected = skt.PyRadiomicsExtractor(params).execute(image + 9 * k, labels, label)
        assert found.original_firstorder_Energy[k] == pytest.approx(
            expected["original_firstorder_Energy"]
        )
    options = ["--label", "grade", "--no-patients", "--folds", 2, "--no-pictures"]
    run("study", tmp_path / "study.csv", "--params", params, "-o", tmp_path / "out", *options)
    assert_allclose(
        pd.read_csv(tmp_path / "out/features.csv").original_glcm_Contrast,
        found.original_glcm_Contrast,
    )
    run("predict", tmp_path / "out/model.skops", tmp_path / "batch.csv", "-o", tmp_path / "p.csv")


@pytest.mark.parametrize(
    ("dtype", "bits", "slope", "intercept"),
    [
        ("u1", 8, 1, 0),
        ("u2", 8, 1, 0),
        ("u2", 12, 1, -1024),
        ("u2", 16, 1, -1024),
        ("u2", 16, 2, 5),
        ("i2", 12, 1, 0),
        ("i2", 16, 1, -1024),
        ("u2", 12, 0.5, 0),
    ],
)
def test_dicom_is_resampled_in_the_type_that_itk_reads(
    dtype, bits, slope, intercept, rng, tmp_path
):
    stored = rng.choice([0, 0, 2, 254], (8, 12, 12)).astype(
        dtype
    )  # the spline overshoots both ends
    scale = {"bits": bits, "RescaleSlope": slope, "RescaleIntercept": intercept}
    folder = series(tmp_path / "scan", stored, range(0, 16, 2), **scale)
    image = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    mask = SimpleITK.GetImageFromArray(np.pad(np.ones((4, 8, 8), "u1"), 2))
    mask.CopyInformation(image)
    SimpleITK.WriteImage(mask, mask_path := str(tmp_path / "mask.nrrd"))
    extractor = skt.PyRadiomicsExtractor(
        {"featureClass": {"firstorder": []}, "setting": {"resampledPixelSpacing": [1.3] * 3}}
    ).set_output(transform="pandas")
    expected, ours = extractor.execute(image, mask), skt.read_image(folder, mask_path)
    row = extractor.fit_transform([ours]).iloc[0]
    assert row.to_dict() == pytest.approx({key: expected[key] for key in row.index})
    key = "diagnostics_Image-original_Hash"
    assert extractor.execute(folder, mask_path)[key] == expected[key]
    shifted = ours.replace(pixels=ours.pixels + 0.25)  # as after an earlier step
    as_floats = extractor.transform([shifted, shifted.replace(stored_dtype=None)])
    assert_allclose(*as_floats.to_numpy())


@pytest.mark.parametrize("key", ["binWidth", "settings__binWidth"])
def test_a_search_can_vary_one_setting(key):
    given = {"binWidth": 25, "force2D": True}
    extractor = skt.PyRadiomicsExtractor(None, given)
    pipeline = make_pipeline(extractor).set_params(**{f"pyradiomicsextractor__{key}": 5})
    assert clone(pipeline)[0].parameters()["setting"]["binWidth"] == 5
    assert (extractor.settings["force2D"], given["binWidth"]) == (True, 25)
    with pytest.raises(ValueError, match="binwidht"):
        extractor.set_params(binwidht=5)
