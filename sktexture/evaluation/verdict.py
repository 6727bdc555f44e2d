"""The comparison with the controls, and what they reveal, in plain words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from sktexture.evaluation.controls import ACQUISITION, CLINICAL, COLOUR, OUTLINE, SIZE, TOGETHER
from sktexture.metrics.intervals import format_interval
from sktexture.outcomes.base import Outcome

NO_PIXEL_SIZE = (
    "The images state no pixel size, so no control could see it, although texture can. If it "
    "differs between cases, give it with spacing= or --spacing before you rely on this verdict."
)
_IN_PROSE = {
    SIZE: "ROI size and mean intensity alone",
    OUTLINE: "the outline alone",
    COLOUR: "the mean colour alone",
    ACQUISITION: "the acquisition alone",
    CLINICAL: "the clinical columns alone",
    TOGETHER: "all of them together",
}
# What to say of a control that nearly decides the outcome, and of one that only beats chance.
_CONFOUNDS = {
    OUTLINE: (
        "The masks alone nearly decide the {} ({}), so check that all were outlined alike.",
        "The masks alone tell something of the {} ({}).",
    ),
    COLOUR: (
        "The mean colour alone nearly decides the {} ({}), so check that all were stained and "
        "photographed alike.",
        "The mean colour alone tells something of the {} ({}), and stain and camera can set it.",
    ),
    ACQUISITION: (
        "The equipment or site alone nearly decides the {} ({}), so the model may have learned "
        "that and not the disease.",
        "The equipment or site alone tells something of the {} ({}), and texture can read it.",
    ),
}


class Control(NamedTuple):
    """A control's main metric, what the model adds to it, and whether it beats chance itself."""

    main: pd.Series
    added: pd.Series
    beats_chance: bool


def against_controls(
    outcome: Outcome, controls: Mapping[str, Control], strongest: str | None, beats: bool | None
) -> str:
    """Say how the model compares with the strongest control."""
    if strongest is None:
        return "No baseline was run."
    finding, reason, difference = "is not shown to beat", "", controls[strongest].added
    if beats:
        finding = "beats"
    elif difference["high"] < 0:
        finding = "does worse than"
    elif difference["low"] > 0:
        reason = ", but the model itself is not shown to be better than chance"
    which = "the strongest of which is" if len(controls) > 1 else "here"
    return (
        f"The model {finding} the controls, {which} {_IN_PROSE[strongest]} "
        f"({_stated(outcome, controls[strongest])}): the difference is "
        f"{format_interval(difference, '+.3f')}{reason}."
    )


def confounds(
    outcome: Outcome, controls: Mapping[str, Control], strongest: str | None
) -> Iterator[str]:
    """Say what else the controls show."""
    for name, (nearly_all, some) in _CONFOUNDS.items():
        if (control := controls.get(name)) and control.beats_chance:
            decides = control.main["estimate"] >= outcome.nearly_decided
            yield (nearly_all if decides else some).format(outcome.noun, _stated(outcome, control))
    if (clinical := controls.get(CLINICAL)) and strongest != CLINICAL:
        alone, added = _stated(outcome, clinical), format_interval(clinical.added, "+.3f")
        yield f"To the clinical columns alone ({alone}) the model adds {added}."


def _stated(outcome: Outcome, control: Control) -> str:
    return f"{outcome.main.title} {control.main['estimate']:z.2f}"
