"""The usual activities, and how people spell them."""

import re

ACTIVITIES = ("WALKING", "WALKING_UPSTAIRS", "WALKING_DOWNSTAIRS", "SITTING", "STANDING", "LAYING")
TRANSITIONS = (
    "STAND_TO_SIT",
    "SIT_TO_STAND",
    "SIT_TO_LIE",
    "LIE_TO_SIT",
    "STAND_TO_LIE",
    "LIE_TO_STAND",
)
_GOING = r"(walk(ing)?|going|climb(ing)?)?"
_SPELLINGS = {
    "WALKING": r"(level|normal)?walk(s|ing)?|wlk",
    "WALKING_UPSTAIRS": rf"{_GOING}(upstairs?|stairs?up)|walk(ing)?up|ups"
    r"|ascend(ing)?(stairs?)?|stairs?(ascent|ascending)",
    "WALKING_DOWNSTAIRS": rf"{_GOING}(downstairs?|stairs?down)|walk(ing)?down|dws"
    r"|descend(ing)?(stairs?)?|stairs?(descent|descending)",
    "SITTING": r"sit|sitting|seated",
    "STANDING": r"stand|standing(still)?|std",
    "LAYING": r"lay|lie|(lying|laying)(down)?",
    "JOGGING": r"jog|jogging|run|running",
    "CYCLING": r"cycle|cycling|bike|biking|bicycling",
}
"""In lower case and without separators. "Sit down" and "lie down" are transitions, so not here."""


def usual_name(name: str) -> str:
    """The name that all spellings of an activity share."""
    plain = re.sub(r"[\s_-]", "", name).casefold()
    for usual, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, plain):
            return usual
    return plain if plain.isalpha() else name.casefold()


def is_usual_activity(name: str) -> bool:
    """Whether it is a spelling of one of the activities above."""
    return usual_name(name) in _SPELLINGS
