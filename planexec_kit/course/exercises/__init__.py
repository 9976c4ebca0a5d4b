"""Exercises that check themselves. A notebook needs only `open_exercise`."""

from planexec_kit.course.exercises.exercise import open_exercise

__all__ = ["open_exercise"]
