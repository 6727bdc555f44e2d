"""The parts of a page that may fail for a user's model, without costing the page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from sktexture.execution.forks import side_by_side
from sktexture.execution.recording import silenced

Part = TypeVar("Part")
Key = TypeVar("Key")


@dataclass
class Extras:
    """Makes parts of the page, and lists those that failed with the kind of their error."""

    missing: dict[str, str] = field(default_factory=dict)

    def attempt(self, name: str, make: Callable[..., Part], *arguments: Any) -> Part | None:
        """Return a part, or None if it fails."""
        try:
            with silenced():
                return make(*arguments)
        except Exception as error:  # a user's step may raise anything
            self.missing[name] = type(error).__name__  # its words may name a patient's file
            return None

    def attempt_all(
        self, name: str | None, makers: Mapping[Key, Callable[[], Part]]
    ) -> dict[Key, Part]:
        """Make parts side by side, and return those that succeed. Their keys may name them."""

        def made(key: Key) -> tuple[Part | None, dict[str, str]]:
            return self.attempt(name or str(key), makers[key]), self.missing

        parts = {}
        with side_by_side([partial(made, key) for key in makers]) as results:
            for key, (part, missing) in zip(makers, results, strict=True):
                self.missing |= missing
                parts[key] = part
        return {key: part for key, part in parts.items() if part is not None}

    def of_each(
        self, items: Mapping[str, Any], name: str, make: Callable[[Any], Part]
    ) -> dict[str, Part]:
        """Return the same part for each of several items, less those that fail."""
        parts = {key: self.attempt(f"{name} ({key})", make, items[key]) for key in items}
        return {key: part for key, part in parts.items() if part is not None}
