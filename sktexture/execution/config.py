"""The settings of the work in hand, for the steps that have none of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sklearn import config_context, get_config


class Run(NamedTuple):
    """One evaluation or prediction. `scratch` is a folder that goes when it ends."""

    token: str
    scratch: str | None
    remembers: bool = True  # results, and not only the parts of files


@dataclass(frozen=True)
class Config:
    """What holds in this thread, and in the workers that it starts."""

    n_jobs: int | None = None
    memory: Any = None
    verbose: bool = False
    run: Run | None = None
    forks: int = 0  # how many copies of this process may work at once
    recorded: list[Any] | None = None  # takes the warnings

    def __getstate__(self) -> dict[str, Any]:
        # Another process's list would reach nobody, and only a command's own process may fork.
        return vars(self) | {"recorded": None, "forks": 0}


class _Carrier(float):
    """scikit-learn's setting `working_memory`, with our configuration attached.

    A search or a union within a model hands scikit-learn's settings to its workers, and no others.
    """

    config: Config


UNCONFIGURED = Config()


def current_config() -> Config:
    """Return the configuration of this thread."""
    return getattr(get_config()["working_memory"], "config", UNCONFIGURED)


@contextmanager
def configured(**changes: Any) -> Iterator[None]:
    """Change the configuration for a while."""
    carrier = _Carrier(get_config()["working_memory"])
    carrier.config = replace(current_config(), **changes)
    with config_context(working_memory=carrier):
        yield
