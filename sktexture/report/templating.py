"""The templates of the pages, and how they write numbers."""

import math

import jinja2
import numpy as np

from sktexture.metrics import intervals


def template(name: str) -> jinja2.Template:
    """Return a page's template, in which a user's text stays text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sktexture.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "interval": intervals.format_interval,
        "pvalue": intervals.format_pvalue,
        "number": _number,
    }
    environment.tests["nan"] = math.isnan
    return environment.get_template(name)


def _number(value: float, form: str = "z.2f") -> str:
    """Write a number. One in the user's unit may be of any size, so it keeps three digits."""
    if form == "unit":
        return np.format_float_positional(value, 3, fractional=False, trim="-")
    return format(value, form).replace("inf", "∞")
