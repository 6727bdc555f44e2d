"""How much of a PET dose was left at the moment that the pixel values speak of."""

import math
import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from sktexture.exceptions import SUVError
from sktexture.io.dicom import frames as dicom

# isort: split
from pydicom import Dataset
from pydicom.datadict import tag_for_keyword

_DAY = 86400
_GE_CREATOR, _GE_SCAN_START = 0x00090010, 0x0009100D
_SIEMENS_CREATOR, _SIEMENS_CORRECTED_TO = 0x00710010, 0x00711022
# Seconds by which a scan may start before the injection: clocks differ, and a dynamic one waits.
_LEAD, _DYNAMIC_LEAD = 60, 600
_LONGEST_OVER_MIDNIGHT = 6 * 3600  # beyond that, a later time of day is after the scan
_MOST_HALF_LIVES = 10
_SHORT_LIVED = 4 * 3600  # nobody scans such a nuclide a day later, so the clock alone decides
# In seconds, by the SNOMED CT and SNOMED RT codes of F-18, Ga-68, C-11, N-13 and O-15.
_HALF_LIVES = {
    **dict.fromkeys(("77004003", "C-111A1"), 6586.2),
    **dict.fromkeys(("35337001", "C-131A3"), 4062.6),
    **dict.fromkeys(("40565003", "C-105A1"), 1221.8),
    **dict.fromkeys(("21576001", "C-107A1"), 597.9),
    **dict.fromkeys(("129504001", "C-B1038"), 122.2),
}
_CLOCK = re.compile(r"([01]\d|2[0-3]):?([0-5]\d)(?::?([0-6]\d(?:\.\d*)?))?([+-]\d{4})?")


class Moment(NamedTuple):
    """A time, in seconds from the start of a day, and from UTC. Day and zone may be unknown."""

    day: int | None
    seconds: float
    zone: int | None = None


def positive(item: Dataset, key: str | int) -> float | None:
    """Return an attribute that is one positive number, or None."""
    try:
        value = float(dicom.text(item, key))
    except ValueError:
        return None
    return value if 0 < value < math.inf else None


def earliest_acquisition(datasets: Iterable[Dataset]) -> float | None:
    """Return the seconds from the series' time to its first acquisition, if both are known."""
    pairs = ((_moment(dataset, "Series"), _moment(dataset, "Acquisition")) for dataset in datasets)
    return min(
        (_between(start, moment) for start, moment in pairs if start and moment), default=None
    )


def stated_reference(dataset: Dataset) -> str:
    """Return the date and time that decay was corrected to, if an attribute of its own says."""
    is_ge = dicom.text(dataset, _GE_CREATOR) in ("", "GEMS_PETD_01")
    private = dicom.text(dataset, _GE_SCAN_START) if is_ge else ""
    is_siemens = dicom.text(dataset, _SIEMENS_CREATOR) == "SIEMENS MED PT"
    of_siemens = dicom.text(dataset, _SIEMENS_CORRECTED_TO) if is_siemens else ""
    stamps = (dicom.text(dataset, "DecayCorrectionDateTime"), private, of_siemens)
    return next(filter(_stamped, stamps), "")


def remaining_share(dataset: Dataset, frame: int, drug: Dataset, earliest: float | None) -> float:
    """Return the share of the injected dose that a frame's values are to be compared with."""
    correction = dicom.text(dataset, "DecayCorrection") or {"YES": "START", "NO": "NONE"}.get(
        dicom.text(dataset, "DecayCorrected")
    )
    if correction == "ADMIN":
        return 1.0
    half_life = _half_life(drug)
    if correction == "START":
        moment = _scan_start(dataset, half_life, earliest)
    elif correction == "NONE":
        content = dicom.frame_item(dataset, frame, "FrameContentSequence")
        stated = _stamped(dicom.text(content, "FrameReferenceDateTime"))
        moment = stated or _average_moment(dataset, half_life)
    else:
        raise SUVError("its DecayCorrection is missing, or none of START, ADMIN and NONE.")
    return 0.5 ** (_since_injection(dataset, drug, moment, half_life) / half_life)


def _half_life(drug: Dataset) -> float:
    nuclide = (drug.get("RadionuclideCodeSequence") or [Dataset()])[0]
    known = _HALF_LIVES.get(dicom.text(nuclide, "CodeValue"))
    half_life = positive(drug, "RadionuclideHalfLife") or known
    if half_life is None:
        raise SUVError("its RadionuclideHalfLife is missing, or not a positive number.")
    return half_life


def _scan_start(dataset: Dataset, half_life: float, earliest: float | None) -> Moment:
    if stated := _stamped(stated_reference(dataset)):
        return stated
    series = _moment(dataset, "Series")
    # An earlier time may be that of the planning, and a later one that of some processing.
    if series and (earliest is None or abs(earliest) < 1):
        return series
    try:
        offset = float(dicom.text(dataset, "FrameReferenceTime")) / 1000
    except ValueError:
        raise SUVError(
            "its SeriesTime is not that of the first acquisition, and it has no FrameReferenceTime."
        ) from None
    # GE counts the offset up to the frame's start, and others up to its average activity.
    is_ge = re.match(r"GE(\b|MS)", dicom.text(dataset, "Manufacturer"))
    moment = _acquisition(dataset) if is_ge else _average_moment(dataset, half_life)
    return moment._replace(seconds=moment.seconds - offset)


def _average_moment(dataset: Dataset, half_life: float) -> Moment:
    """Return when the decaying activity equalled its mean over the frame."""
    start = _acquisition(dataset)
    milliseconds = positive(dataset, "ActualFrameDuration")
    if milliseconds is None:
        raise SUVError("its ActualFrameDuration is missing, or not a positive number.")
    rate = math.log(2) / half_life
    decay = rate * milliseconds / 1000
    return start._replace(seconds=start.seconds + math.log(decay / -math.expm1(-decay)) / rate)


def _acquisition(dataset: Dataset) -> Moment:
    moment = _moment(dataset, "Acquisition")
    if moment is None:
        raise SUVError("its AcquisitionTime is missing, or not a time.")
    return moment


def _since_injection(dataset: Dataset, drug: Dataset, moment: Moment, half_life: float) -> float:
    injection = _moment(drug, "RadiopharmaceuticalStart")
    if injection is None:
        raise SUVError("its RadiopharmaceuticalStartDateTime and StartTime are missing.")
    local = _zone(dicom.text(dataset, "TimezoneOffsetFromUTC"))  # of times that state none
    injection, moment = (
        m if m.zone is not None else m._replace(zone=local) for m in (injection, moment)
    )
    if injection.zone == 0 and moment.zone is None:  # UTC says nothing of the scanner's clock
        on_the_clock = _parsed("", dicom.text(drug, "RadiopharmaceuticalStartTime"))
        injection = injection._replace(seconds=(on_the_clock or injection).seconds)
    if injection.seconds == 0 and moment.zone in (None, injection.zone):
        raise SUVError("its injection time (RadiopharmaceuticalStartTime) is blanked, as midnight.")
    lead = _DYNAMIC_LEAD if "DYNAMIC" in dicom.text(dataset, "SeriesType") else _LEAD
    if half_life < _SHORT_LIVED:  # anonymisers often shift only some of the dates
        elapsed = (_between(injection, moment) + lead) % _DAY - lead
        if elapsed > max(moment.seconds, _LONGEST_OVER_MIDNIGHT):
            elapsed -= _DAY
    elif injection.day is None or moment.day is None:
        raise SUVError(
            "its nuclide lasts for days, but the date of the scan or of the injection "
            "(RadiopharmaceuticalStartDateTime) is missing."
        )
    else:
        elapsed = _between(injection, moment)
    if not -lead <= elapsed <= _MOST_HALF_LIVES * half_life:
        raise SUVError(
            "its injection (RadiopharmaceuticalStartTime) is after the scan, or more than "
            f"{_MOST_HALF_LIVES} half-lives before it."
        )
    return elapsed


def _between(first: Moment, second: Moment) -> float:
    seconds = second.seconds - first.seconds
    if first.zone is not None and second.zone is not None:
        seconds += first.zone - second.zone
    if first.day is None or second.day is None:
        return (seconds + _DAY / 2) % _DAY - _DAY / 2
    return seconds + _DAY * (second.day - first.day)


def _moment(item: Dataset, event: str) -> Moment | None:
    """Read an event's DateTime attribute, or else its Date and Time."""
    keywords = (event + part for part in ("DateTime", "Date", "Time"))  # not all of which exist
    stamp, day, clock = (dicom.text(item, k) if tag_for_keyword(k) else "" for k in keywords)
    return _stamped(stamp) or _parsed(day or stamp[:8], clock)


def _stamped(stamp: str) -> Moment | None:
    return _parsed(stamp[:8], stamp[8:])


def _parsed(day: str, clock: str) -> Moment | None:
    match = _CLOCK.fullmatch(clock)
    if match is None:
        return None
    seconds = 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3] or 0)
    try:
        return Moment(date.fromisoformat(day).toordinal(), seconds, _zone(match[4]))
    except ValueError:
        return Moment(None, seconds, _zone(match[4]))


def _zone(text: str | None) -> int | None:
    match = re.fullmatch(r"([+-])(\d\d)(\d\d)", text or "")
    return int(match[1] + "1") * (3600 * int(match[2]) + 60 * int(match[3])) if match else None
