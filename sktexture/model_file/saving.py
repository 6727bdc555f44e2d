"""`save_model` and `load_model`."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
import skops.io
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from sktexture._version import __version__
from sktexture.base.wrappers import walk
from sktexture.exceptions import ModelFileError, ModelFileWarning, SktextureError
from sktexture.io.disk.files import PathLike, naming, whole_or_nothing
from sktexture.model_file.archive import FORMAT, check_archive, write_archive
from sktexture.model_file.description import describe
from sktexture.model_file.names import listed, name_of
from sktexture.model_file.packing import Packer, names_in, unpack

# skops leaves trees to its caller, since their nodes index memory unchecked. See _check_trees.
_PLAIN_DATA = {"numpy.dtype", "sklearn.tree._tree.Tree"}
_PORTABLE = {"sklearn.Pipeline", "sklearn.FeatureUnion"}


def save_model(model: Any, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write a fitted model to a file, whole or not at all.

    The file holds each step's parameters and what it learned, and no image, path or id. A model
    that predicts from its training cases themselves, such as a support vector machine, is saved
    with a warning, since its file holds their features.

    Parameters
    ----------
    model : fitted estimator or Evaluation
        An evaluation gives its model fitted on all cases, and also its positive class and how its
        table was read, which ``sktexture predict`` then follows.
    path : path
        By custom it ends with ".skops".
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
    path, packer = Path(path).expanduser(), Packer()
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
            packed = packer.pack(model)
            about = describe(model, result) | {
                "format": FORMAT,
                "versions": {"sktexture": __version__, "scikit-learn": sklearn.__version__},
                "holds_cases": sorted(packer.holding_cases),
            }
            write_archive({"about": packer.pack(about), "model": packed}, draft)
            compiled = dict.fromkeys(skops.io.get_untrusted_types(file=draft))
            _read(draft, compiled | packer.own_code)  # so that it fails now, and not next year
        except OSError:
            raise
        except Exception as error:  # a user's step can hold anything
            reason = error if isinstance(error, SktextureError) else repr(error)
            raise ModelFileError(f"The model cannot be saved: {reason}") from error
        if packer.holding_cases:
            warnings.warn(
                f"{path.name} holds features of single training cases, from which "
                f"{' and '.join(sorted(packer.holding_cases))} predicts. Share it only as you "
                "would share patient data. The default model holds none.",
                ModelFileWarning,
                stacklevel=2,
            )
    return path


def load_model(path: PathLike, *, trusted: Iterable[Any] = ()) -> Any:
    """Read a model that `save_model` or ``sktexture study`` wrote. No code in the file is run.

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
        ``positive_class``, ``threshold``, enforced ``settings``, how the table was read
        (``reading``), and the steps that hold training cases (``holds_cases``).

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
    path = Path(path).expanduser()
    given = [trusted] if isinstance(trusted, str) or callable(trusted) else list(trusted)
    known: dict[str, Any] = {own: None for own in given if isinstance(own, str)}
    known |= {name_of(own): own for own in given if not isinstance(own, str)}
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
    check_archive(path)
    compiled = skops.io.get_untrusted_types(file=path)
    _require_trust(set(compiled) - _PLAIN_DATA, trusted)
    content = skops.io.load(path, trusted=compiled)
    names = set(names_in(content["model"]))
    _require_trust({name for name in names if not listed(name)}, trusted)
    model = unpack(content["model"], trusted)
    _check_trees(model)
    model.saved_ = unpack(content["about"], {})
    return model, names


def _require_trust(names: set[str], trusted: dict[str, Any]) -> None:
    if not (unknown := sorted(names - set(trusted))):
        return
    if newer := [name for name in unknown if name.rpartition(".")[0] == "sktexture"]:
        raise ModelFileError(f"it needs {', '.join(newer)}, of a newer version. Upgrade sktexture.")
    raise ModelFileError(
        f"it needs code that is not trusted: {', '.join(unknown)}. If you know that code and who "
        f"made the file, pass trusted={unknown}, or --trust for each."
    )


def _check_trees(model: Any) -> None:
    """Refuse a tree whose nodes point outside it, or in a circle."""
    for part, _ in walk(model):
        boosted = vars(part).get("estimators_")
        for member in boosted.ravel() if isinstance(boosted, np.ndarray) else [part]:
            tree: Any = getattr(member, "tree_", None)
            if hasattr(tree, "children_left"):
                nodes = np.flatnonzero(tree.children_left != -1)
                children = np.array([tree.children_left[nodes], tree.children_right[nodes]])
                features = tree.feature[nodes]
                if not (
                    0 < tree.node_count <= tree.capacity
                    and ((nodes < children) & (children < tree.node_count)).all()
                    and ((features >= 0) & (features < member.n_features_in_)).all()
                ):
                    raise ModelFileError("one of its trees is damaged. Copy it again.")
