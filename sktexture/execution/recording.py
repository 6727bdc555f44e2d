"""Warnings as values: a study collects those of its own threads, and leaves all others alone."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sktexture.exceptions import SktextureWarning, hold_notes
from sktexture.execution.config import configured, current_config


class Recorded(NamedTuple):
    """A warning, and what it has in common with its repeats in other folds."""

    warning: Warning
    kind: tuple[Any, ...]


def warn(warning: SktextureWarning, stacklevel: int = 2) -> None:
    """Hand a warning to the study that this work is part of, or else raise it."""
    if (recorded := current_config().recorded) is None:
        warnings.warn(warning, stacklevel=stacklevel + 1)
    else:
        recorded.append(Recorded(warning, (type(warning), warning.topic)))


class _Listener:
    """Hears other libraries' warnings, which Python hands to one function for all threads."""

    def __init__(self, show: Callable[..., None]) -> None:
        self.show, self.n_users = show, 0

    def __call__(self, message: Any, category: type, filename: str, line: int, *rest: Any) -> None:
        if (recorded := current_config().recorded) is None:
            self.show(message, category, filename, line, *rest)
        else:
            recorded.append(Recorded(message, (category, filename, line)))


_lock = threading.Lock()


@contextmanager
def recorded_warnings() -> Iterator[list[Recorded]]:
    """Collect the warnings of this thread, and of those that work for it."""
    recorded: list[Recorded] = []
    with _lock:
        shown = warnings.showwarning
        listener = shown if isinstance(shown, _Listener) else _Listener(shown)
        listener.n_users += 1
        warnings.showwarning = listener  # type: ignore[assignment]
    try:
        with configured(recorded=recorded):
            yield recorded
    finally:
        with _lock:
            listener.n_users -= 1
            if not listener.n_users and warnings.showwarning is listener:
                warnings.showwarning = listener.show


@contextmanager
def silenced() -> Iterator[None]:
    """Drop the warnings of work that repeats what has been done, and warned of, before."""
    with recorded_warnings(), hold_notes():
        yield


def one_of_each_kind(recorded: Iterable[Recorded]) -> list[Warning]:
    """Return the first warning of each kind, less those that repeat its words."""
    kinds: dict[tuple[Any, ...], Warning] = {}
    for warning, kind in recorded:
        kinds.setdefault(kind, warning)
    return list({str(warning): warning for warning in kinds.values()}.values())
