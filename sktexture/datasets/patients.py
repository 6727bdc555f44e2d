"""Telling when two ids are spellings of one."""

import re
import unicodedata


def plain_id(text: object) -> str:
    """Reduce an id to its words and numbers, so that "P-007", "p7" and "P 7.0" are alike."""
    folded = unicodedata.normalize("NFKC", str(text)).casefold().strip().removesuffix(".0")
    parts = re.findall(r"\d+|[^\W\d_]+", folded)
    sign = "-" * bool(re.fullmatch(r"-\d+", folded))
    return sign + " ".join(part.lstrip("0") or "0" for part in parts) or folded
