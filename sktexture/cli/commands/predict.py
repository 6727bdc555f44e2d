"""`sktexture predict`."""

from argparse import Namespace

from sktexture.cli.cases import READING, resources, save_cases
from sktexture.cli.guard import protect_listed
from sktexture.model_file.saving import load_model
from sktexture.report.files import MODEL
from sktexture.workflows.predict import load_cases, predict_table


def run(options: Namespace) -> int:
    """Write a saved model's predictions."""
    if options.model.is_dir():
        raise IsADirectoryError(f"Name the model's file, such as {options.model / MODEL}.")
    model = load_model(options.model, trusted=options.trust)
    given = {name: getattr(options, name) for name in ("image", "mask", "site", *READING)}
    given["group"] = options.patient
    given = {name: value for name, value in given.items() if value is not None}
    cases, errors = load_cases(model, options.table, **given)
    protect_listed(options, cases.X.to_numpy().ravel())
    with resources(options, cases):
        table = predict_table(model, cases, errors, options.jobs, not options.quiet)
    about = model.saved_
    if about["positive_class"] is not None:
        print(f"Positive class: {about['positive_class']}")
    if about["threshold"] is not None:
        print(f"Threshold: {about['threshold']:.4g}")
    if about["horizon"] is not None:
        print(f"event_free is the chance of no event by the time {about['horizon']:g}")
    if table["unusual"].isna().all():
        print("Unusual cases are not marked: save the model from a study's result for that.")
    elif count := int(table["unusual"].sum()):
        print(f"Unusual cases, whose scores may mean little: {count}. See unusual_features.")
    return save_cases(table, options)
