"""What the marker and a worker say to each other. A job goes in, and a log comes out."""

from dataclasses import dataclass, field

from planexec_kit.course.exercises.marking import Mark


@dataclass
class Job:
    exercise: str
    edition: int | None
    files: str  # a folder of what the notebook may import or read
    cells: list[str]
    seconds: float  # for one step: a cell, or a task's check
    lost: dict[str, str] = field(default_factory=dict)  # steps that ended a worker, and how


@dataclass
class Outcome:
    """A line of the log: the step about to be taken, or at the end the marks."""

    marks: list[Mark] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # what went wrong in cells
    step: str = ""
