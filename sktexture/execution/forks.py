"""Running tasks in copies of this process, which start at once and have nothing to import.

Small cases and figures are mostly Python, which threads cannot share. Only the command line forks,
since only it knows that no other library has threads or a GPU in use.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn, TypeVar

from sktexture.exceptions import SktextureError
from sktexture.execution.config import configured, current_config
from sktexture.execution.recording import Recorded

Result = TypeVar("Result")


def usable_forks() -> int:
    """Return how many copies of this process may work at once: none, or at least two."""
    is_safe = threading.active_count() == 1 and "torch" not in sys.modules
    return count if (count := current_config().forks) > 1 and is_safe else 0


@contextmanager
def side_by_side(tasks: Sequence[Callable[[], Result]]) -> Iterator[Iterator[Result]]:
    """Start the tasks, and provide their results in order.

    Without forks, each runs here when its result is asked for.
    """
    if not (count := min(usable_forks(), len(tasks))):
        yield (task() for task in tasks)
        return
    workers: dict[Connection, int] = {}
    try:
        for index in range(count):
            ours, theirs = multiprocessing.Pipe()
            sys.stdout.flush()
            if not (pid := os.fork()):
                _serve(tasks, theirs, [ours, *workers])
            workers[ours] = pid
            theirs.close()
            ours.send(index)
        yield _gathered(list(workers), len(tasks), current_config().recorded)
    finally:
        for pipe, pid in workers.items():
            pipe.close()
            with suppress(ProcessLookupError, ChildProcessError):  # if SIGCHLD is ignored
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _gathered(
    pipes: list[Connection], n_tasks: int, recorded: list[Recorded] | None
) -> Iterator[Any]:
    """Hand a task to each worker that has finished one. The first error in order is raised."""
    busy, waiting = {pipe: k for k, pipe in enumerate(pipes)}, iter(range(len(pipes), n_tasks))
    done: dict[int, tuple[Any, BaseException | None, list[Recorded]]] = {}
    for index in range(n_tasks):
        while index not in done:
            ready: Any = wait(list(busy))
            for pipe in ready:
                try:
                    done[busy.pop(pipe)] = pipe.recv()
                    if (following := next(waiting, None)) is not None:
                        pipe.send(following)
                        busy[pipe] = following
                except (EOFError, ConnectionError):
                    raise ChildProcessError(
                        "a worker was ended, most likely for want of memory. Use fewer, as with "
                        "--jobs 1."
                    ) from None
        result, error, arisen = done.pop(index)
        if recorded is not None:
            recorded += arisen
        if error is not None:
            raise error
        yield result


def _serve(
    tasks: Sequence[Callable[[], Any]], pipe: Connection, unused: list[Connection]
) -> NoReturn:
    """Run the tasks that the parent names, until it is gone. Its cleaning up is not repeated."""
    try:
        for other in unused:
            other.close()
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):  # the parent ends its workers
            signal.signal(number, signal.SIG_IGN)
        recorded = current_config().recorded  # a copy, which the parent does not see
        arisen = [] if recorded is None else recorded
        with configured(n_jobs=1, forks=0), suppress(EOFError, ConnectionError):
            while True:
                task = tasks[pipe.recv()]
                arisen.clear()
                try:
                    pipe.send((task(), None, list(map(_portable_warning, arisen))))
                except Exception as error:
                    pipe.send((None, _portable(error), []))
    finally:
        os._exit(0)


def _portable(error: Exception) -> Exception:
    """Return an error that survives pickling, and says where it arose."""
    if not isinstance(error, SktextureError):
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError("".join(traceback.format_exception(error)))


def _portable_warning(one: Recorded) -> Recorded:
    try:
        return pickle.loads(pickle.dumps(one))
    except Exception:
        return Recorded(UserWarning(str(one.warning)), (repr(one.kind),))
