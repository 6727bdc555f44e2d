"""Telling when two ids are spellings of one."""

import re
import unicodedata

import pandas as pd

from sktexture.io.disk.files import PathLike
from sktexture.io.pseudonyms import PSEUDONYM, maker_of

_LONGEST_PADDED_ID = 20


def as_pseudonyms(ids: pd.Series, known: set[str], key_file: PathLike | None) -> pd.Series:
    """Replace each hospital id that has one of an index's pseudonyms by that pseudonym."""
    if any(map(PSEUDONYM.fullmatch, ids)):
        return ids
    marks = {match[1] for match in map(PSEUDONYM.fullmatch, known) if match}
    makers = [maker_of(mark, key_file) for mark in marks]

    def pseudonyms(*texts: str) -> set[str]:
        return {make(text) for make in makers for text in texts} & known

    def replaced(text: str) -> str:
        # A spreadsheet drops leading zeros.
        widths = range(1, _LONGEST_PADDED_ID + 1) if text.isdecimal() else ()
        found = pseudonyms(text) or pseudonyms(*map(text.lstrip("0").zfill, widths)) - exact
        return found.pop() if len(found) == 1 else text

    exact = pseudonyms(*ids)
    return ids.map(replaced)


def plain_id(text: object) -> str:
    """Reduce an id to its words and numbers, so that "P-007", "p7" and "P 7.0" are alike."""
    folded = unicodedata.normalize("NFKC", str(text)).casefold().strip().removesuffix(".0")
    parts = re.findall(r"\d+|[^\W\d_]+", folded)
    sign = "-" * bool(re.fullmatch(r"-\d+", folded))
    return sign + " ".join(part.lstrip("0") or "0" for part in parts) or folded


def plain_word(text: str) -> str:
    """Reduce a class, site or category, so that "Grade 01" and "grade-1" are alike.

    Unlike in an id, signs and decimals count: "ER+" is not "ER-", nor "<5" ">5".
    """
    folded = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    folded = re.sub(r"(?<![\d.,])0+(?=\d)|(?<=\d)\.0+$", "", folded.rstrip(".,;:"))
    return re.sub(r"(?<=[^\W\d_])[\s_.-]+(?=\w)|(?<=\d)[\s_.-]+(?=[^\W\d_])|\s", "", folded)
