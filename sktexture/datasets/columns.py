"""Finding the column that plays each role in a study's table."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from sktexture.exceptions import StudyError

# Other names under which a default column is found, without case, spaces or underscores.
_ALSO_CALLED = {
    "path": r"(image|img|file)(path|file|name)?|imagefilename",
    "mask": r"(masks?|segmentation|seg)(path|file|name|filename)?",
    "label": r"class",
    "patient": r"(patient|subject|participant)(id|no|nr|number|code)?",
    "site": r"(site|centre|center|hospital|institution)(name)?|(site|centre|center)(id|code)",
    "id": r"caseid",
}


@lru_cache(maxsize=2**14)
def plain_name(name: str) -> str:
    """Reduce a column's name to what tells it from others."""
    return re.sub(r"[\s_.-]", "", name).casefold()


def candidates(header: Iterable[str], name: str) -> list[str]:
    """List the columns that are called `name` or, failing that, one of its other names."""
    pattern = re.compile(_ALSO_CALLED[name]) if name in _ALSO_CALLED else None
    plain = {column: plain_name(column) for column in header}
    wanted = plain_name(name)
    return [column for column, spelling in plain.items() if spelling == wanted] or [
        column for column, spelling in plain.items() if pattern and pattern.fullmatch(spelling)
    ]


def find(header: Iterable[str], name: str) -> str | None:
    """Return the one column that `name` means, if there is any."""
    found = candidates(header, name)
    if len(found) > 1:
        raise StudyError(
            f"The table has more than one column that fits: {found} could each be {name!r}. "
            "Rename all but one."
        )
    return found[0] if found else None


def require(header: Iterable[str], name: str, source: str) -> str:
    """Return the one column that `name` means."""
    if (found := find(header, name)) is None:
        raise StudyError(f"{source} has no column {name!r}. Its columns are {list(header)}.")
    return found


def find_roles(header: list[str], asked: Mapping[str, str], source: str) -> dict[str, str]:
    """Return the column of each role. One that is asked for by its default name may be absent."""
    found = {}
    for role, name in asked.items():
        is_optional = name == role != "path"
        if column := find(header, name) if is_optional else require(header, name, source):
            found[role] = column
    for role in ("id", "site"):
        if asked.get(role) == role and list(found.values()).count(found.get(role, "")) > 1:
            del found[role]  # its column has another job
    return found
