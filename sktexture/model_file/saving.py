"""`save_model` and `load_model`."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import sklearn
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from sktexture._version import __version__
from sktexture.base.wrappers import stages
from sktexture.exceptions import ModelFileError, ModelFileWarning, SktextureError
from sktexture.io.disk.files import PathLike, as_path, naming, whole_or_nothing
from sktexture.model_file.archive import FORMAT, check_archive, compiled_types, write_archive
from sktexture.model_file.description import describe
from sktexture.model_file.format_1 import read_format_1, with_todays_modules
from sktexture.model_file.names import name_of
from sktexture.model_file.packing import Packer
from sktexture.model_file.plain import NotPlainError, read_plain
from sktexture.model_file.probe import has_changed, make_probes
from sktexture.model_file.schemas import schema_from_model
from sktexture.model_file.unpacking import Unpacker, require_trust
from sktexture.schema import Schema

# skops leaves trees to its caller, since their nodes index memory unchecked. Unpacking checks them.
_PLAIN_DATA = {"numpy.dtype", "sklearn.tree._tree.Tree"}
_PORTABLE = {"sklearn.Pipeline", "sklearn.FeatureUnion"}


def save_model(
    model: Any, path: PathLike, *, with_cases: bool = False, overwrite: bool = False
) -> Path:
    """Write a fitted model to a file, whole or not at all.

    The file holds each step's parameters and what it learned, and no image, path or id.

    Parameters
    ----------
    model : fitted estimator or Evaluation
        An evaluation gives its model fitted on all cases, and also its positive class and how its
        table was read, which ``sktexture predict`` then follows.
    path : path
        By custom it ends with ".skops".
    with_cases : bool, default=False
        Also save a model that predicts from its training cases themselves, such as a support vector
        machine. Its file holds their features, and is patient data.
    overwrite : bool, default=False
        Replace an existing file.

    Returns
    -------
    Path

    See Also
    --------
    load_model

    Examples
    --------
    >>> import tempfile
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=16)
    >>> model = skt.make_texture_pipeline().fit(study.X, study.target)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.skops").name
    'model.skops'
    """
    path = as_path(path)
    result = model if hasattr(model, "predictions") else None
    model = model if result is None else result.estimator
    if not hasattr(model, "fit"):
        raise ModelFileError(f"Give a fitted estimator or an Evaluation, not {type(model)}.")
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise ModelFileError("The model is not fitted. Fit it, or save an Evaluation.") from None
    with whole_or_nothing(path, overwrite) as draft:
        try:
            probes, unchecked = make_probes(model)
            packed = (packer := Packer(probes)).pack(model)
            if packer.holding_cases and not with_cases:
                raise ModelFileError(
                    f"it would hold the features of single training cases, from which "
                    f"{' and '.join(sorted(packer.holding_cases))} predicts. To save it as patient "
                    "data, pass with_cases=True or --with-cases. The default model holds none."
                )
            about = describe(model, result) | {
                "format": FORMAT,
                "versions": {"sktexture": __version__, "scikit-learn": sklearn.__version__},
                "holds_cases": sorted(packer.holding_cases),
                "unchecked": unchecked,
            }
            write_archive({"about": packer.pack(about), "model": packed}, draft)
            compiled = dict.fromkeys(compiled_types(draft.read_bytes()))
            _read(draft, compiled | packer.own_code)  # so that it fails now, and not next year
        except OSError:
            raise
        except Exception as error:  # a user's step can hold anything
            reason = error if isinstance(error, SktextureError) else repr(error)
            raise ModelFileError(f"The model cannot be saved: {reason}") from error
        if unchecked:
            warnings.warn(
                f"No made-up case passes through {' or '.join(unchecked)}, so loading {path.name} "
                "cannot tell if it has changed. Keep a case whose score you know.",
                ModelFileWarning,
                stacklevel=2,
            )
    return path


def load_model(path: PathLike, *, trusted: Iterable[Any] = ()) -> Any:
    """Read a model that `save_model` or ``sktexture study`` wrote. No code in the file is run.

    The file is refused if it is damaged, or if a step no longer gives what it gave for a made-up
    case when it was saved.

    Parameters
    ----------
    path : path
    trusted : list of class, function or str, default=()
        Your own steps and functions in the model, or their full names, as in "my_steps.Blur". A
        name is imported, which runs its module. Without them the model is refused, and the message
        lists them.

    Returns
    -------
    estimator
        Fitted. Its attribute ``saved_`` is a dict of the ``format``, ``versions``, ``outcome``,
        ``positive_class``, ``threshold``, ``horizon``, enforced ``settings``, each feature's
        ``usual`` range, how the table was read (``reading`` and ``schema``), the steps that hold
        training cases (``holds_cases``), and those that could not be checked (``unchecked``).

    See Also
    --------
    save_model

    Examples
    --------
    >>> import tempfile
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model = load_model(skt.save_model(result, f"{folder}/model.skops"))
    >>> model.saved_["positive_class"], model.saved_["threshold"]
    ('grainy', 0.5)
    """
    path = as_path(path)
    given = [trusted] if isinstance(trusted, str) or callable(trusted) else list(trusted)
    known: dict[str, Any] = {code: None for code in given if isinstance(code, str)}
    known |= {name_of(code): code for code in given if not isinstance(code, str)}
    with naming(path):
        model, names = _read(path, known)
        written = model.saved_["versions"]["scikit-learn"]
    foreign = sorted(
        name for name in names if name.startswith("sklearn.") and name not in _PORTABLE
    )
    if foreign and written.split(".")[:2] != sklearn.__version__.split(".")[:2]:
        warnings.warn(
            f"{path.name} holds {', '.join(foreign)} of scikit-learn {written}, and this is "
            f"{sklearn.__version__}, which need not read them alike. Check a case whose score you "
            "know, or install that version.",
            ModelFileWarning,
            stacklevel=2,
        )
    return model


def _read(path: Path, trusted: dict[str, Any]) -> tuple[Any, set[str]]:
    number = check_archive(path)
    data, trusted = (
        with_todays_modules(path, trusted) if number == 1 else (path.read_bytes(), trusted)
    )
    try:
        content = read_plain(data)
    except NotPlainError:
        import skops.io

        require_trust(set(compiled := compiled_types(data)) - _PLAIN_DATA, trusted)
        content = skops.io.loads(data, trusted=compiled)
    about = Unpacker({}).unpack(content["about"])
    if about["format"] != number:
        raise ModelFileError("it is damaged, or was changed after it was saved. Save it again.")
    if number == 1:
        model, unpacker = read_format_1(content["model"], trusted)
        about["unchecked"] = sorted({type(step).__name__ for step in stages(model)})
        about["schema"] = schema_from_model(model, about["reading"])
    else:
        model = (unpacker := Unpacker(trusted)).model(content["model"])
        about["schema"] = Schema.from_dict(about["schema"])
    for part, probe in unpacker.probes:  # the innermost first
        if has_changed(part, probe):
            versions = " and ".join(f"{name} {v}" for name, v in about["versions"].items())
            raise ModelFileError(
                f"its {type(part).__name__} no longer gives what it gave when it was saved, so the "
                f"model's scores would move. Its code, or a library, has changed. Use the model "
                f"where it was made, with {versions}, or fit it again."
            )
    model.saved_ = {"horizon": None, "usual": None} | about
    return model, unpacker.names
