"""The commands and their options."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from sktexture._version import __version__

_RECIPES = ("auto", "deep", "signature", "ibsi", "radiomics", "lung", "sym4", "db4", "glcm")
_RECIPE_HELP = (
    "auto (the default): shape, intensity, and texture at three scales; deep: those and a "
    "pretrained network's, which is downloaded; signature: a formula of "
    "ten of auto's; ibsi: all IBSI features; radiomics: those, and the same of LoG and wavelet "
    "images; lung: the lung paper; sym4, db4, glcm: the bone paper"
)
_PARAMS_HELP = "a PyRadiomics parameter file, whose features are then the ones computed"
_KEY_HELP = "the secret of an index's pseudonyms; default: SKTEXTURE_KEY, or else your own"
_MASK_HELP = "the files that outline the ROI; default: mask; repeat it to give each image its own"
_ROLES = {
    "label": "the class to predict",
    "patient": "whose image it is",
    "site": "the hospital or scanner",
}


_CONTRARIES = {"mask": "no_mask", "site": "no_site", "patient": "no_patients"}


class _Once(argparse.Action):
    """Stores an option's value. By itself, argparse keeps the last of several in silence."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        given = vars(namespace).setdefault("given", {})
        if given.setdefault(self.dest, values) != values:
            both = f"as '{given[self.dest]}' and as '{values}'"
            parser.exit(2, f"Error: {option_string} is given twice, {both}. Keep one.\n")
        setattr(namespace, self.dest, values)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Read a command line, or exit with its usage."""
    parser = make_parser()
    options = parser.parse_args(argv)
    given = vars(options).pop("given", {})
    for name, contrary in _CONTRARIES.items():
        is_given = name in given or isinstance(vars(options).get(name), list)
        if is_given and getattr(options, contrary, False):
            both = f"--{name} and --{contrary.replace('_', '-')}"
            parser.exit(2, f"Error: {both} contradict each other. Keep one.\n")
    if options.command == "denoise":
        second = vars(options).pop("out")
        if (second is None) == (options.output is None):
            parser.exit(2, "Error: name one output, as in: sktexture denoise IN -o OUT\n")
        options.output = options.output or second
    return options


def make_parser() -> argparse.ArgumentParser:
    """Build the parser."""
    parser = argparse.ArgumentParser(
        prog="sktexture",
        description="Denoise medical images, and predict classes, values or survival from their "
        "texture. For research use only. To see it work, run: sktexture demo",
        epilog="Exit status: 0 if all went well, 1 if some cases failed, 2 on an error.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        command_parser = commands.add_parser(name, help=summary, description=summary)
        command_parser.register("action", None, _Once)
        general = command_parser.add_argument_group("running")
        general.add_argument(
            "-j", "--jobs", type=int, metavar="N", help="cores to use; by default all"
        )
        general.add_argument("--overwrite", action="store_true", help="replace earlier results")
        general.add_argument("-q", "--quiet", action="store_true", help="show no progress bars")
        return command_parser

    check = command("check", "Show every case with its outline, and name the doubtful ones.")
    _add_table_options(check, "folder for check.html and check.csv")

    study = command("study", "Cross-validate a model, write a report, and save the model.")
    _add_table_options(study, "folder for the report, its tables and the model")
    _add_measuring_options(study)
    study.add_argument(
        "--recipe",
        nargs="+",
        action="extend",
        choices=_RECIPES,
        help=f"{_RECIPE_HELP}. Several are compared on the same folds, and the first leads",
    )
    study.add_argument(
        "--positive",
        metavar="CLASS",
        help="the class to detect; default: the last that is not named like 'normal'",
    )
    study.add_argument(
        "--delta",
        nargs=2,
        metavar=("PRE", "POST"),
        help="add each feature's change between two images",
    )
    study.add_argument(
        "--habitats", type=int, metavar="N", help="add features of so many regions of like texture"
    )
    study.add_argument("--test", type=Path, metavar="TABLE", help="an external test set")
    study.add_argument(
        "--clinical",
        action="append",
        metavar="COLUMN",
        help="a column for the model, and for a control, to use; repeat it for several",
    )
    study.add_argument(
        "--subgroup",
        action="append",
        metavar="COLUMN",
        help="also give the result within each group of a column; repeat it for several",
    )
    study.add_argument(
        "--horizon",
        type=float,
        metavar="TIME",
        help="for survival: give each case's chance of being free of the event at this time",
    )
    folds = study.add_mutually_exclusive_group()
    folds.add_argument(
        "--folds", type=int, default=5, metavar="N", help="of the cross-validation; default: 5"
    )
    folds.add_argument("--by-site", action="store_true", help="leave out each site in turn")
    study.add_argument(
        "--repeats",
        type=int,
        default=1,
        metavar="N",
        help="cross-validate this often, on new folds",
    )
    study.add_argument(
        "--harmonize", action="store_true", help="even out the sites' features with ComBat"
    )
    study.add_argument(
        "--per-patient",
        action="store_true",
        help="average each patient's scores, and count patients",
    )
    study.add_argument(
        "--permutations",
        type=int,
        default=0,
        metavar="N",
        help="test against this many shuffles of the outcome",
    )
    study.add_argument(
        "--no-pictures", action="store_true", help="show no image of a patient in the report"
    )
    study.add_argument(
        "--with-cases",
        action="store_true",
        help="also save a model that holds its training cases, such as an SVM",
    )
    study.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for dealing the folds; default: 0"
    )

    predict = command("predict", "Apply a saved model to new cases.")
    _add_predict_options(predict)

    extract = command("extract", "Write a CSV file of features, one row per case.")
    _add_table_options(extract, "the CSV file")
    _add_measuring_options(extract)
    extract.add_argument("--recipe", choices=_RECIPES, default="auto", help=_RECIPE_HELP)

    _add_maps_options(command("maps", "Write a map of each texture feature within one ROI."))

    denoise = command("denoise", "Denoise a file, a DICOM series or a folder of images.")
    denoise.add_argument(
        "input", type=Path, metavar="IN", help="a file or a folder; it is never changed"
    )
    # With nargs="?", Python would take no OUT that comes after an option.
    denoise.add_argument("out", type=Path, metavar="[OUT]", help="the same as -o").required = False
    denoise.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="a file, whose ending sets the format, or a new folder",
    )
    denoise.add_argument("--sigma", type=float, help="white noise of this size; default: estimated")
    denoise.add_argument(
        "--noise",
        choices=("white", "correlated", "rician"),
        help="the kind of noise; default: from the modality, or the look of the image",
    )
    denoise.add_argument("--series", help="one DICOM series of the folder, by UID or number")
    denoise.add_argument("--volume", type=int, help="one volume or phase, counted from 0")
    denoise.add_argument("--stored-unit", action="store_true", help="do not convert PET to SUV")
    denoise.add_argument(
        "--strength", type=float, default=1.0, help="share of the noise to remove, from 0 to 1"
    )
    denoise.add_argument(
        "--across-slices",
        action=argparse.BooleanOptionalAction,
        help="filter a volume across its slices; default: if they are thin",
    )
    denoise.add_argument(
        "--method",
        choices=("collaborative", "paper"),
        default="collaborative",
        help="default: collaborative; paper is LPG-PCA as published, and slower",
    )
    denoise.add_argument("--fast", action="store_true", help="three times faster, slightly worse")

    index = command("index", "List the series and ROIs of a DICOM export as a table of cases.")
    index.add_argument(
        "folder", type=Path, metavar="FOLDER", help="DICOM files, in any order and any subfolders"
    )
    index.add_argument("-o", "--output", type=Path, required=True, help="the CSV file")

    index.add_argument("--key-file", type=Path, metavar="FILE", help=_KEY_HELP)

    demo = command("demo", "Denoise a real CT slice, and run a study on simulated lesions.")
    demo.add_argument("-o", "--output", type=Path, help="default: a new folder, sktexture-demo")
    return parser


def _add_predict_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model.skops of a study")
    parser.add_argument("table", type=Path, help="the new cases; they need no labels or patients")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the CSV file")
    parser.add_argument(
        "--trust",
        action="append",
        default=[],
        metavar="NAME",
        help="import and run this step of your own, such as my_steps.Blur; repeat it for several",
    )
    table = parser.add_argument_group("the table", "By default it is read as the model's own was.")
    table.add_argument(
        "--image", action="append", metavar="COLUMN", help="the image files; repeat it for several"
    )
    table.add_argument("--mask", action="append", metavar="COLUMN", help=_MASK_HELP)
    for role in ("site", "patient"):
        table.add_argument(f"--{role}", metavar="COLUMN", help=_ROLES[role])
    _add_reading_options(table.add_argument)


def _add_table_options(parser: argparse.ArgumentParser, output_help: str) -> None:
    parser.add_argument("table", type=Path, help="a CSV, TSV or xlsx table, or class folders")
    parser.add_argument("-o", "--output", type=Path, required=True, help=output_help)
    table = parser.add_argument_group("the table")
    table.add_argument(
        "--image",
        action="append",
        metavar="COLUMN",
        help="the image files; default: path; repeat it for several",
    )
    table.add_argument("--mask", action="append", metavar="COLUMN", help=_MASK_HELP)
    for role, meaning in _ROLES.items():
        table.add_argument(
            f"--{role}", default=role, metavar="COLUMN", help=f"{meaning}; default: {role}"
        )
    table.add_argument("--value", metavar="COLUMN", help="a number to predict, in place of classes")
    table.add_argument("--time", metavar="COLUMN", help="the length of follow-up, for survival")
    table.add_argument(
        "--event",
        metavar="COLUMN[=VALUE]",
        help="whether follow-up ended in the event: 1 or 0, yes or no, dead or alive, or as given",
    )
    table.add_argument(
        "--censored", metavar="VALUES", help="the cells that mean no event, where that is not plain"
    )
    table.add_argument("--no-site", action="store_true", help="ignore a column of sites")
    table.add_argument("--no-mask", action="store_true", help="measure the whole images")
    table.add_argument(
        "--no-patients", action="store_true", help="every row is a different patient"
    )
    _add_reading_options(table.add_argument)
    table.add_argument("--stored-unit", action="store_true", help="do not convert PET to SUV")


def _add_maps_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="IMAGE", help="a file, or a folder of DICOM")
    add("--mask", type=Path, help="the ROI; default: the whole image")
    add("-o", "--output", type=Path, required=True, help="folder for the maps and their picture")
    add(
        "--features",
        nargs="+",
        action="extend",
        metavar="TAG",
        help="tags such as cm_contrast, or families such as cm; default: all",
    )
    add("--radius", type=int, metavar="N", help="of the window, in pixels; default: 1")
    binning = parser.add_mutually_exclusive_group().add_argument
    binning("--levels", type=int, metavar="N", help="grey levels in the ROI; default: 32")
    binning("--bin-width", type=float, metavar="WIDTH", help="in place of --levels")
    add("--params", type=Path, metavar="FILE", help=_PARAMS_HELP)
    add("--mask-label", metavar="ROI", help="the ROI's number or name")
    add("--series", help="a DICOM series' UID or number")
    add("--volume", type=int, metavar="N", help="the phase, echo or time, from 0")
    add("--resample-mask", action="store_true", help="accept a mask on another grid")


def _add_measuring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--params", type=Path, metavar="FILE", help=_PARAMS_HELP)
    parser.add_argument(
        "--network", metavar="NAME|FOLDER", help="for --recipe deep: another of timm's networks"
    )
    parser.add_argument(
        "--resample",
        type=float,
        metavar="MM",
        help="bring the images to pixels of this size, or with 0 leave them as they are; "
        "by default study chooses a size, and extract leaves them",
    )
    scale = parser.add_argument_group("large studies")
    scale.add_argument(
        "--cache",
        type=Path,
        metavar="FOLDER",
        help="keep each image's results there, so that an interrupted run resumes",
    )
    scale.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _add_reading_options(add: Callable[..., argparse.Action]) -> None:
    add("--join", type=Path, metavar="TABLE", help="more columns, matched by id or patient")
    add("--join-on", metavar="COLUMN[=COLUMN]", help="the key of the join, if several fit")
    add("--key-file", type=Path, metavar="FILE", help=_KEY_HELP)
    add(
        "--decimal",
        choices=(".", ","),
        metavar="MARK",
        help="the decimal mark, for numbers like 1,630",
    )
    add("--spacing", metavar="MM|COLUMN", help="the pixel size of files that state none")
    add(
        "--mask-label",
        metavar="ROI",
        help="the ROI's number or name; several, as in 1,2; or a column that gives it",
    )
    add("--series", metavar="SERIES|COLUMN", help="a DICOM series' UID or number")
    add("--volume", metavar="N|COLUMN", help="the phase, echo or time, from 0")
    add(
        "--resample-mask",
        action="store_true",
        default=None,
        help="bring masks from another grid onto their images",
    )
    add("--encoding", help="of the tables' text, such as cp1251; default: detected")
    add("--sheet", help="the sheet of a workbook")
