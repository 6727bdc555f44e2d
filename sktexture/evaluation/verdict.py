"""The comparison with the controls, and what they reveal, in plain words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sktexture.evaluation.controls import ACQUISITION, CLINICAL, OUTLINE, SIZE, TOGETHER
from sktexture.metrics.intervals import format_interval

if TYPE_CHECKING:
    from sktexture.evaluation.results import Performance

_IN_PROSE = {
    SIZE: "ROI size and mean intensity alone",
    OUTLINE: "the outline alone",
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
    ACQUISITION: (
        "The equipment or site alone nearly decides the {} ({}), so the model may have learned "
        "that and not the disease.",
        "The equipment or site alone tells something of the {} ({}), and texture can read it.",
    ),
}


def against_controls(result: "Performance") -> str:
    """Say how the model compares with the strongest control."""
    difference, baseline = result.baseline_difference, result.baseline
    if difference is None or baseline is None:
        return "No baseline was run."
    finding, reason = "is not shown to beat", ""
    if result.beats_baseline:
        finding = "beats"
    elif difference["high"] < 0:
        finding = "does worse than"
    elif difference["low"] > 0:
        reason = ", but the model itself is not shown to be better than chance"
    strongest = "the strongest of which is" if len(result.controls) > 1 else "here"
    return (
        f"The model {finding} the controls, {strongest} {_IN_PROSE[str(result.baseline_name)]} "
        f"({_stated(baseline)}): the difference is {format_interval(difference, '+.3f')}{reason}."
    )


def confounds(result: "Performance") -> Iterator[str]:
    """Say what else the controls show, and what none of them could see."""
    for name, (nearly_all, some) in _CONFOUNDS.items():
        control = result.controls.get(name)
        if control is not None and control.beats_chance:
            decides = control.main["estimate"] >= result.outcome.nearly_decided
            yield (nearly_all if decides else some).format(result.outcome.noun, _stated(control))
    if CLINICAL in result.controls and result.baseline_name != CLINICAL:
        alone = _stated(result.controls[CLINICAL])
        added = format_interval(result.control_differences[CLINICAL], "+.3f")
        yield f"To the clinical columns alone ({alone}) the model adds {added}."
    looks = result.cohort.all_looks
    if result.beats_baseline and looks and not any(look.summary.spacing for look in looks):
        yield (
            "The images state no pixel size, so no control could see it, although texture can. "
            "If it differs between cases, give it with spacing= or --spacing before you rely "
            "on this verdict."
        )


def _stated(result: "Performance") -> str:
    return f"{result.outcome.main.title} {result.main['estimate']:z.2f}"
