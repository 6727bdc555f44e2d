"""The library's errors and warnings, and the way a warning gets out of a worker."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from contextvars import ContextVar
from typing import NamedTuple, Self


class SktextureError(ValueError):
    """Input that cannot be used. The message names the case and the fix.

    Attributes
    ----------
    case : str or None
        The image or file at fault, with which the message starts.
    reason : str
        The rest of the message.
    """

    case: str | None = None

    @property
    def reason(self) -> str:
        """What is wrong, and the fix."""
        return super().__str__()

    def about(self, case: object, known_as: object = None) -> Self:
        """Return this error for `case`. It keeps an earlier name, unless that is `known_as`."""
        named = type(self)(reason_of(self, known_as))
        named.case = str(case)
        return named

    def __str__(self) -> str:
        return f"{self.case}: {self.reason}" if self.case else self.reason


def reason_of(error: Exception, case: object) -> str:
    """Return an error's message, without the name of `case`."""
    if isinstance(error, SktextureError) and error.case == str(case):
        return error.reason
    return str(error)


class ArgumentError(SktextureError, TypeError):
    """An argument is of a type that cannot be used."""


class ImageError(SktextureError):
    """An image or its mask is unfit for a step."""


class UnitError(SktextureError):
    """Images of one cohort have different intensity units."""


class SizeLimitError(SktextureError):
    """An image or a level count is past a stated limit."""


class ParameterError(SktextureError):
    """A PyRadiomics parameter file, or one of its settings, is not valid."""


class ReadError(SktextureError):
    """A file cannot be read, or can be read in more than one way."""


class SUVError(ReadError):
    """A PET header lacks what is needed for standardised uptake values."""


class MissingFileError(FileNotFoundError, ReadError):  # in the other order, Dask cannot unpickle it
    """A file does not exist."""

    __str__ = SktextureError.__str__


class StudyError(SktextureError):
    """A label table, or the study that it describes, is incomplete or inconsistent."""


class StepError(SktextureError):
    """A user's own step gave something that a step cannot give."""


class ModelFileError(SktextureError):
    """A model cannot be saved, or a model file cannot be loaded."""


class MissingExtraError(ImportError, ModelFileError):
    """A step needs libraries that are not installed."""


class CacheError(OSError):
    """The cache cannot be written or trusted."""


class SktextureWarning(UserWarning):
    """Base class of the library's warnings.

    Attributes
    ----------
    topic : str or None
        The part of the message that does not depend on the cases.
    """

    topic: str | None = None
    unnamed: str | None = None  # the message without ids and paths, if it has any
    cases: tuple[str, ...] = ()  # the ids of some of the cases that it is about

    @classmethod
    def of(cls, topic: str, detail: str = "") -> Self:
        """Make a warning whose message is the topic, and then what depends on the cases."""
        warning = cls(f"{topic} {detail}".rstrip())
        warning.topic = topic
        return warning

    def naming(self, cases: Iterable[object], unnamed: str) -> Self:
        """Say that the message names `cases`, and how it reads without them."""
        self.cases, self.unnamed = tuple(map(str, cases)), unnamed
        return self

    def locate(self, places: Mapping[str, str]) -> None:
        """Let the message without ids tell where in the table its cases are."""
        if found := dict.fromkeys(places[case] for case in self.cases if case in places):
            self.unnamed, self.cases = f"{self.unnamed} See {', '.join(found)}.", ()


def without_names(warning: object) -> str:
    """Return a warning's text for a report or a log, which show no id and no path."""
    return getattr(warning, "unnamed", None) or str(warning)


class Remark(str):
    """A note about a table, as text, which also has a form without ids and paths."""

    unnamed: str | None = None

    @classmethod
    def of(cls, text: str, unnamed: str) -> Self:
        """Make one."""
        remark = cls(text)
        remark.unnamed = unnamed
        return remark


class TableInputWarning(SktextureWarning):
    """A narrow 2-D array was read as a table with one 1 x p image in each row."""


class UndefinedFeatureWarning(SktextureWarning):
    """A feature does not exist for an ROI, and is NaN."""


class SmallROIWarning(SktextureWarning):
    """An ROI has too few pixels or grey levels for a step's settings."""


class ParameterWarning(SktextureWarning):
    """A PyRadiomics setting has no effect, or ruins a feature."""


class ReadWarning(SktextureWarning):
    """A file was read, under an assumption that is worth checking."""


def as_one_warning(notes: Collection[str]) -> ReadWarning:
    """Join the notes about a table."""
    return ReadWarning(" ".join(notes)).naming((), " ".join(map(without_names, notes)))


class SelectionWarning(SktextureWarning):
    """Too few features were significant."""


class StudyWarning(SktextureWarning):
    """Something in a study's design bears on its result."""


class UnadjustedSitesWarning(StudyWarning):
    """Harmonization left the cases of some sites as they are.

    Attributes
    ----------
    sites : set of str
    """

    sites: set[str]


class ModelFileWarning(SktextureWarning):
    """A model file holds steps that are unchecked or of another version."""


class LeakageWarning(SktextureWarning):
    """Cases that belong together may be, or would have been, on both sides of a split."""


class Note(NamedTuple):
    """A warning held back, so that a batch can raise it once and name its cases."""

    category: type[SktextureWarning]
    message: str
    detail: str


_held_notes: ContextVar[list[Note] | None] = ContextVar("held_notes", default=None)


def note(category: type[SktextureWarning], message: str, detail: str = "") -> None:
    """Warn about the current image. `message` is common to all cases, `detail` is its own."""
    held = _held_notes.get()
    if held is None:
        warning = category.of(message, f"({detail})" * bool(detail))
        warnings.warn(warning.naming((), without_names(message)), stacklevel=3)
    else:
        held.append(Note(category, message, detail))


def pass_on(notes: Iterable[Note]) -> bool:
    """Add notes to those of the current image, and return whether there is one."""
    held = _held_notes.get()
    if held is not None:
        held.extend(notes)
    return held is not None


class hold_notes:  # a generator would cost each image a microsecond more
    """Collect this thread's notes in a list; `warnings.catch_warnings` is not thread-safe."""

    def __enter__(self) -> list[Note]:
        held: list[Note] = []
        self._token = _held_notes.set(held)
        return held

    def __exit__(self, *error: object) -> None:
        _held_notes.reset(self._token)
