"""Telling when two ids are spellings of one."""

import re
import unicodedata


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
