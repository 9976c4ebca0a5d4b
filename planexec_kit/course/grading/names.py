"""What a file's name says about whose it is."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

PLATFORMS = [
    # Moodle: Ada Byrne_101_assignsubmission_file, as a folder or before the file's own name
    re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"),
    # Canvas: byrneada_LATE_101_9001_capstone.ipynb. With anonymous marking there is no name.
    re.compile(r"(?:LATE_)?(?P<name>anon)_(?P<id>[^\W_]{5})_(?:\d+_)?(?P<file>.+)"),
    re.compile(
        r"(?P<name>[^\W\d]\w*?)_(?:LATE_)?(?P<id>\d+)_"
        r"(?:(?P<upload>\d{3,})_|(?=(?:text|link)\.html))(?P<file>.+)"
    ),
    # nbgrader's exchange: ada+week1+2026-03-02 10:15:00.000000 UTC+Zk3
    re.compile(r"(?P<name>.+)\+[^+]+\+\d{4}-\d\d-\d\d .+"),
]
JUPYTERS_COPY = re.compile(r"(?:\.fresh(?:-\d+)?|-Copy\d+)+$")
ONLY_A_COUNT = re.compile(r"(?:copy(?: of)?)?[ _-]*(?:\(\d+\)|\d{1,2})?", re.IGNORECASE)
DRAFT = re.compile(
    r"(?:[ _.-]*(?:v|final|old|new|draft|backup|done|solved|my|try|attempt|week|hw|ps|lab|untitled)"
    r"[ _-]?\d*+)++",
    re.IGNORECASE,
)


class Tag(NamedTuple):
    """What a course platform put on a name."""

    learner: str
    upload: str | None  # a number that no other file has
    file: str  # the name that the learner gave it, if any


def platform_tag(name: str, exercises: Collection[str]) -> Tag | None:
    for pattern in PLATFORMS:
        if (match := pattern.fullmatch(name)) and match["name"] not in exercises:
            part = match.groupdict()
            learner = f"{part['name']} ({part['id']})" if "id" in part else part["name"]
            return Tag(learner, part.get("upload"), part.get("file", ""))
    return None


def who(stem: str, exercise: str) -> str:
    """`ada` for ada and for ada_plan_repair. Empty for plan_repair and Jupyter's copies of it."""
    return in_file_name(exercise).sub("", JUPYTERS_COPY.sub("", stem)).strip(" _-.")


def is_a_name(text: str) -> bool:
    """Not nothing, and not the `(1)` that a browser adds to a second download."""
    return not ONLY_A_COUNT.fullmatch(text)


def is_a_draft(text: str) -> bool:
    return bool(DRAFT.fullmatch(text))


def is_a_person(text: str) -> bool:
    return is_a_name(text) and not is_a_draft(text)


def are_drafts(stems: Sequence[str], exercise: str) -> bool:
    """Whether one learner could have uploaded all of these, for one exercise."""
    people = {name for stem in stems if is_a_person(name := who(stem, exercise))}
    return len(set(stems)) == len(stems) and len(people) < 2


def in_file_name(exercise: str) -> re.Pattern[str]:
    return re.compile(exercise.replace("_", "[ _-]?"), re.IGNORECASE)


def shortest(place: tuple[str, ...], places: Collection[tuple[str, ...]]) -> str:
    """As much of the end of a place as tells it from the others."""
    for length in range(1, len(place)):
        if sum(other[-length:] == place[-length:] for other in places) == 1:
            return "/".join(place[-length:])
    return "/".join(place)
