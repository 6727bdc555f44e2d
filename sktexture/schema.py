"""What a study's table means: read once, and applied to every later table."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

Kind = Literal["text", "number", "category", "unknown"]
_CATEGORIES_SHOWN = 8


@dataclass(frozen=True)
class Column:
    """One column of a `Schema`, whose docstring describes the fields."""

    name: str
    header: str
    role: str
    kind: Kind = "text"
    decimal: str | None = None
    thousands: bool = False
    separator: str | None = ","
    categories: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    def in_words(self) -> str:
        """Say how the column is read."""
        if self.kind == "category":
            shown = ", ".join(map(repr, self.categories[:_CATEGORIES_SHOWN]))
            more = len(self.categories) - _CATEGORIES_SHOWN
            said = [shown + f" and {more} more" * (more > 0)] * bool(shown)
        else:
            said = ["numbers"] * (self.kind == "number")
            said += ["decimal comma"] * (self.decimal == ",")
            said += ["thousands marked"] * self.thousands
        if self.missing:
            said.append(f"missing: {', '.join(map(repr, self.missing))}")
        return repr(self.header) + f" ({'; '.join(said)})" * bool(said)


@dataclass(frozen=True, repr=False)
class Schema:
    """The meaning of a study's table. `load_study` infers it, and a saved model carries it.

    With ``load_study(table, schema=)`` each cell of another table is read by the schema, whatever
    the other rows hold.

    Attributes
    ----------
    columns : tuple of Column
        Each column that has a role; ``schema["age"]`` gives one. It has the ``name`` that was asked
        for, the ``header`` as the table spells it, a ``role``, and a ``kind``: "text", "number",
        "category", or "unknown" if the model was fitted without a table. Numbers have a
        ``decimal`` mark, if any showed one, and maybe marks for ``thousands``, in a file with this
        ``separator``. ``categories`` and ``missing`` hold the spellings that were found.
    events, censored : tuple of str
        How the table writes that the event happened, and that it did not.
    join_on : tuple of two str, or None
        The columns of the first and the second table by which they were matched.
    reading : dict
        The other arguments of `load_study` that new cases need too.
    rare : tuple of str
        Those of `events` and `censored` that fewer than three patients have. They are not saved.

    See Also
    --------
    load_study

    Examples
    --------
    >>> import pandas as pd
    >>> from sktexture import load_study
    >>> table = pd.DataFrame({"path": ["a.png", "b.png"], "Sex": ["Male", "Female"]})
    >>> schema = load_study(table, clinical="sex", check_files=False).schema
    >>> schema
    Image: 'path'
    Clinical: 'Sex' ('Female', 'Male')
    >>> new = pd.DataFrame({"path": ["c.png"], "sex": [" male"]})
    >>> load_study(new, schema=schema, check_files=False).X["sex"].tolist()
    ['Male']
    """

    columns: tuple[Column, ...] = ()
    events: tuple[str, ...] = ()
    censored: tuple[str, ...] = ()
    join_on: tuple[str, str] | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    rare: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Column:
        for column in self.columns:
            if name in (column.name, column.header):
                return column
        raise KeyError(f"{name!r} is not among {[column.name for column in self.columns]}.")

    def of_role(self, role: str) -> list[Column]:
        """Return the columns that have a role."""
        return [column for column in self.columns if column.role == role]

    def to_dict(self) -> dict[str, Any]:
        """Return the schema as plain data."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Make a schema from what `to_dict` returned."""
        return replace(cls(**data), columns=tuple(Column(**column) for column in data["columns"]))

    def __repr__(self) -> str:
        lines = []
        for role in dict.fromkeys(column.role for column in self.columns):
            said = ", ".join(column.in_words() for column in self.of_role(role))
            if role == "event":
                said += f" (happened: {_listed(self.events)}; censored: {_listed(self.censored)})"
            lines.append(f"{role.replace('_', ' ').capitalize()}: {said}")
        if self.join_on:
            lines.append("Joined: {!r} with {!r} of the second table".format(*self.join_on))
        return "\n".join(lines) or "Schema()"


def _listed(words: tuple[str, ...]) -> str:
    return ", ".join(map(repr, words)) or "none"
