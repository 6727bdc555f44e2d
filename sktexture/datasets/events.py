"""Which cells of a column say that the event happened."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sktexture.datasets.patients import plain_word
from sktexture.exceptions import StudyError

# Whether the event happened, and whether it did not, in each way of writing it.
_VOCABULARIES = {
    "answer": (r"1|true|t|yes|y", r"0|false|f|no|n"),
    "death": (r"dead|deceased|died|death|expired", r"(alive|living).*"),
    "recurrence": (
        r"recurred|recurrence|relapsed?|progress(ed|ion)|recurred/progressed",
        r"no(recurrence|relapse|progression)|(disease|recurrence|relapse|progression)free|ned",
    ),
    "any": (r"event", r"censor(ed)?|noevent|lost(tofollowup)?|ltfu"),
}
# In a column named so, a 1 or a yes may well mean that there was no event.
_NO_EVENT = re.compile(
    r"[cz]ens|cnsr|alive|living|\b(lost|ltfu|non)|\b(no|not|without) \w|\bno ?(rec|rel|prog|ev)"
)
_LEGEND = re.compile(r"\b([01])\s*[=:]\s*([^,;/()=:]*[^\W\d])")
_GOOD_OUTCOME = re.compile(
    r"surv|free|remission|control|cure|healthy|respon|success|\b(well|ned)\b"
    r"|leben|lebt|viv|\u751f\u5b58|\uc0dd\uc874"
)
_NAMES_THE_EVENT = re.compile(r"(event|death|dead|died|failure)(?! ?free)")


class Coding(NamedTuple):
    """The cells that mean the event, and those that mean censoring."""

    events: tuple[str, ...]
    censored: tuple[str, ...]


class _Sense(NamedTuple):
    vocabulary: str
    happened: bool


def event_coding(
    header: str, words: Collection[str], declared: list[str], censored: list[str]
) -> Coding:
    """Read a column's distinct `words`: as they are `declared`, or by a known way of writing."""
    meant, others = ({plain_word(one.strip()) for one in given} for given in (declared, censored))
    if both := meant & others:
        raise StudyError(f"{both.pop()!r} is given both as the event and as censored.")
    plain = {plain_word(word) for word in words}
    if declared and not meant & plain:
        raise StudyError(
            f"There are too few events: no row of {header!r} holds {' or '.join(declared)}. It "
            f"holds {sorted(words)[:10]}."
        )
    for word in [*declared, *censored]:
        if plain_word(word.strip()) not in plain:
            raise StudyError(f"No row of {header!r} holds {word!r}. Check its spelling.")
    open_words = [word for word in words if plain_word(word) not in others]
    if declared:
        events = [word for word in words if plain_word(word) in meant]
        _refuse_uncovered(header, events, [w for w in open_words if w not in events], bool(others))
    elif censored and len({plain_word(word) for word in open_words}) == 1:
        events = open_words
    elif (senses := _senses(header, open_words)) is not None:
        events = [word for word in open_words if senses[word]]
    else:
        raise StudyError(
            f"The column {header!r} holds {sorted(words)[:10]}, and it is not clear which means "
            f"that the event happened. Say so after its name, as in event='{header}=VALUE' or "
            f"--event '{header}=VALUE', with commas between several."
        )
    return Coding(tuple(sorted(events)), tuple(sorted(set(words) - set(events))))


def happened(word: str, header: str, coding: Coding) -> bool | None:
    """Read one cell by a coding. A new word is read only if the coding is an ordinary one."""
    for answer, known in [(True, coding.events), (False, coding.censored)]:
        if plain_word(word) in map(plain_word, known):
            return answer
    old = _senses(header, [*coding.events, *coding.censored])
    if old is None or any(answer != (known in coding.events) for known, answer in old.items()):
        return None
    sense = _sense(word)
    kinds = {_sense(known).vocabulary for known in old} | {sense.vocabulary}
    is_alike = len(kinds - {"answer", "any"}) < 2
    return (_senses(header, [word]) or {}).get(word) if is_alike else None


def _sense(word: str) -> _Sense:
    plain = plain_word(re.sub(r"^[01]:\s*(?=\D)", "", word))  # "1:DECEASED" is cBioPortal's
    for vocabulary, (yes, no) in _VOCABULARIES.items():
        if re.fullmatch(f"{yes}|{no}", plain):
            return _Sense(vocabulary, bool(re.fullmatch(yes, plain)))
    return _Sense("", False)


def _senses(header: str, words: Iterable[str]) -> dict[str, bool] | None:
    """Read words that are all of one known way of writing."""
    senses = {word: _sense(word) for word in words}
    used = {sense.vocabulary for sense in senses.values()} - {"any"}
    if "" in used or len(used) > 1 or ("answer" in used and _may_name_no_event(header)):
        return None
    return {word: sense.happened for word, sense in senses.items()}


def _may_name_no_event(header: str) -> bool:
    if legend := _LEGEND.findall(header):  # as in "status (1=dead, 0=alive)"
        senses = [(code == "1", _sense(word)) for code, word in legend]
        if any(sense.vocabulary and sense.happened != is_one for is_one, sense in senses):
            return True
        if any(sense.vocabulary != "answer" for _, sense in senses):
            return not any(sense.vocabulary for _, sense in senses)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.-]+", " ", header).casefold()
    name = re.sub(r"\b(yes|no) ?(/|or|,)? ?(yes|no)\b|= ?no\b", "", spaced)
    is_good = _GOOD_OUTCOME.search(name) and not _NAMES_THE_EVENT.search(name)
    return bool(is_good or _NO_EVENT.search(name))


def _refuse_uncovered(header: str, events: list[str], rest: list[str], has_censored: bool) -> None:
    """Stop at a word that would count as censored, but may be another word for the event."""
    meant = {_sense(word) for word in events if _sense(word).vocabulary}
    is_open = len(rest) + has_censored > 1  # of two words, the other one is plain

    def is_doubtful(word: str) -> bool:
        if (sense := _sense(word)).vocabulary:
            is_general = sense == ("any", True) or _Sense("any", True) in meant
            return sense in meant or (is_general and sense.happened)
        is_longer = any(plain_word(word).startswith(plain_word(event)) for event in events)
        return not word.lstrip("-").isdecimal() and (is_open or is_longer)

    if doubtful := sorted(filter(is_doubtful, rest)):
        raise StudyError(
            f"The column {header!r} also holds {doubtful[:10]}, which may mean the event too. Add "
            f"those that do, as in '{header}={','.join([*events, doubtful[0]])}', and give the "
            "others with censored= or --censored."
        )
