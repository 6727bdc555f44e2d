"""The files in a study's folder. Each is checked before the work, and never replaces an input."""

from pathlib import Path

from sktexture.io.outputs import check_file

PREDICTIONS, METRICS, PAGE = "predictions.csv", "metrics.csv", "report.html"
MODEL, FEATURES, COEFFICIENTS = "model.skops", "features.csv", "coefficients.csv"
CHECK_FILES = CHECK_PAGE, CHECK_TABLE = "check.html", "check.csv"
REPORT_FILES = (PREDICTIONS, METRICS, PAGE)
SIGNATURE = "signature.csv"
FILES = (*REPORT_FILES, MODEL, FEATURES, COEFFICIENTS)
POSSIBLE_FILES = (*FILES, SIGNATURE)


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that holds an earlier report, or cannot take one."""
    for name in POSSIBLE_FILES:
        check_file(folder / name, overwrite)
