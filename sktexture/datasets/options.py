"""The arguments of `load_study`, checked, and completed from a schema."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

import numpy as np

from sktexture.base.parameters import check_kind
from sktexture.datasets.tables import TableLike, is_frame
from sktexture.exceptions import StudyError
from sktexture.io.disk.files import PathLike
from sktexture.io.labels import Label
from sktexture.schema import Schema

OUTCOME_ROLES = ("label", "value", "time", "event")
_TEXTS = ("group", "site", *OUTCOME_ROLES, "join_on", "decimal", "sheet", "encoding")


@dataclass(frozen=True)
class Options:
    """How to read a table. `load_study` describes each field."""

    image: str | Sequence[str] = "path"
    mask: str | Sequence[str] | None = "mask"
    label: str | None = "label"
    group: str | None = "patient"
    value: str | None = None
    time: str | None = None
    event: str | None = None
    censored: str | Sequence[str] | None = None
    clinical: str | Sequence[str] | None = None
    join: TableLike | None = None
    join_on: str | None = None
    site: str | None = "site"
    spacing: float | str | Sequence[float] | None = None
    mask_label: Label = None
    series: int | str | None = None
    volume: int | str | None = None
    resample_mask: bool | str | None = None
    suv: bool = True
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    key_file: PathLike | None = None
    root: PathLike | None = None
    check_files: bool = True

    def __post_init__(self) -> None:
        for name in _TEXTS:
            check_kind(getattr(self, name), name, str | None, "a name, as text")
        for name in ("root", "key_file"):
            check_kind(getattr(self, name), name, str | os.PathLike | None, "a path")
        for name in ("image", "mask", "clinical"):
            for one in listed(getattr(self, name)):
                check_kind(one, name, str, "a column's name, or a list of them")
        for one in listed(self.mask_label):
            check_kind(one, "mask_label", str | Real, "a number, a name, or a list of them")
        if self.join is not None and not is_frame(self.join):
            check_kind(self.join, "join", str | os.PathLike, "a path or a DataFrame")
        if len(listed(self.mask)) == 1:
            object.__setattr__(self, "mask", listed(self.mask)[0])
        if not self.images:
            raise StudyError("image= names no column. Give at least one.")
        if len(listed(self.mask)) not in (0, 1, len(self.images)):
            raise StudyError(
                f"There are {len(listed(self.mask))} columns of masks for {len(self.images)} of "
                "images. Give one for all, or one for each, in the same order."
            )
        if self.decimal not in (None, ".", ","):
            raise StudyError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if bool(self.time) != bool(self.event):
            raise StudyError(
                "Survival needs both time= and event= (--time and --event). If all had the event, "
                "add a column of ones."
            )
        if bool(self.value) + bool(self.time) + (self.label not in (None, "label")) > 1:
            raise StudyError("A study has one outcome. Give label, or value, or time and event.")
        for name, needed in {"join_on": "join", "censored": "event"}.items():
            if getattr(self, name) is not None and getattr(self, needed) is None:
                raise StudyError(f"{name}= has no effect without {needed}=. Give both, or neither.")

    @classmethod
    def of(cls, schema: Schema | None, given: dict[str, Any]) -> Self:
        """Take from a schema each option that is not `given`."""
        if schema is None:
            return cls(**given)
        outcome: dict[str, Any] = {
            c.role: c.name for role in OUTCOME_ROLES for c in schema.of_role(role)
        }
        if any(given.get(role) for role in OUTCOME_ROLES):
            is_survival = given.get("time") or given.get("event")
            outcome = {r: n for r, n in outcome.items() if is_survival and r in ("time", "event")}
        return cls(**schema.reading | outcome | given)

    @classmethod
    def unlike_defaults(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that were changed."""
        return {
            one.name: value
            for one in fields(cls)
            if type(value := arguments[one.name]) is not type(one.default) or value != one.default
        }

    @property
    def images(self) -> list[str]:
        """The names of the columns of images."""
        return listed(self.image)

    @property
    def image_roles(self) -> list[str]:
        """The role of each column of images."""
        return ["path" + f" {k}" * (k > 0) for k in range(len(self.images))]

    @property
    def image_names(self) -> list[str]:
        """What X calls the columns of images."""
        return ["image"] if self.images == ["path"] else self.images

    @property
    def keys(self) -> dict[str, str]:
        """The name that was given for each role whose cells stay text, the images first."""
        label = None if self.value or self.time else self.label
        others = {"label": label, "patient": self.group, "site": self.site}
        paths = dict(zip(self.image_roles, self.images, strict=True))
        paths |= {
            "mask" + f" {k}" * (k > 0): name for k, name in enumerate(listed(self.mask)) if name
        }
        return paths | {role: name for role, name in others.items() if name} | {"id": "id"}

    @property
    def measures(self) -> list[str]:
        """The names of the other columns that are asked for."""
        spacing = self.spacing if isinstance(self.spacing, str) else None
        event = self.event and self.event.partition("=")[0]
        return [*listed(self.clinical), *filter(None, [spacing, self.value, self.time, event])]


def listed(names: Any) -> list[Any]:
    """Take none, one or several as a list."""
    if names is None:
        return []
    return list(names) if np.iterable(names) and not isinstance(names, str | bytes) else [names]
