"""DICOM's terms for a modality and a unit. Any other value is free text, and is not passed on."""

OTHER = "non-standard"
_X_RAY = "X-ray"
_SAME_AS = {"CR": _X_RAY, "DX": _X_RAY, "RG": _X_RAY, "OT": None, "SC": None}
# PS3.3 C.7.3.1.1.1, those that give images, with the retired ones.
_MODALITIES = """AS BDUS BI BMD CD CF CFM CP CS CT DD DF DG DM DMS DS EC ES FA FS GM IO IVOCT IVUS
LP LS MA MG MR MS NM OCT OP OPM OPT OPTBSV OPTENF PA PT PX RF RTDOSE RTIMAGE SEG SM ST TG US VF XA
XC"""
# PS3.3 C.8.9.1.1.3, and the types of SUV.
_UNITS = """CNTS NONE CM2 CM2ML PCNT CPS BQML MGMINML UMOLMINML MLMING MLG 1CM UMOLML PROPCNTS
PROPCPS MLMINML MLML GML STDDEV SUV BW BSA LBM LBMJAMES128 LBMJANMA IBW"""


def modality_term(modality: str | None) -> str | None:
    """Return a modality as models tell them apart."""
    term = modality and _SAME_AS.get(modality, modality)
    return term if term in (None, _X_RAY, *_MODALITIES.split()) else OTHER


def unit_term(unit: str | None) -> str | None:
    """Return a PET image's unit."""
    return unit if set((unit or "").split()) <= set(_UNITS.split()) else OTHER
