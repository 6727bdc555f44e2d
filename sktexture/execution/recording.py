"""Recording the warnings of fits that may run side by side in threads.

`warnings.catch_warnings` changes the whole process, so it is entered once, by the first recorder,
and left by the last.
"""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from sktexture.exceptions import SktextureWarning


class Recorded(NamedTuple):
    """A warning, and what it has in common with its repeats in other folds."""

    warning: Warning
    kind: tuple[Any, ...]


_lock = threading.Lock()
_recorders: list[tuple[int, list[Recorded]]] = []
_hooks = ExitStack()


@contextmanager
def recorded_warnings() -> Iterator[list[Recorded]]:
    """Collect this thread's warnings. The first recorder also gets those of unrecorded threads."""
    entry: tuple[int, list[Recorded]] = (threading.get_ident(), [])
    with _lock:
        if not _recorders:
            _hooks.enter_context(warnings.catch_warnings())
            warnings.simplefilter("always", SktextureWarning)
            warnings.showwarning = _record
        _recorders.append(entry)
    try:
        yield entry[1]
    finally:
        with _lock:
            _recorders[:] = [other for other in _recorders if other is not entry]
            if not _recorders:
                _hooks.close()


def _record(
    message: Any, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    active = list(_recorders)
    own = [found for thread, found in active if thread == threading.get_ident()]
    kind = (category, getattr(message, "topic", None) or (filename, lineno))
    for found in own[-1:] or [found for _, found in active[:1]]:
        found.append(Recorded(message, kind))


def one_of_each_kind(recorded: Iterable[Recorded]) -> list[Warning]:
    """Return the first warning of each kind, less those that repeat its words."""
    kinds: dict[tuple[Any, ...], Warning] = {}
    for warning, kind in recorded:
        kinds.setdefault(kind, warning)
    return list({str(warning): warning for warning in kinds.values()}.values())
