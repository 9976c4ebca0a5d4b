"""The course as learners get it: no work in its exercises, and perhaps no solutions."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from planexec_kit.course.exercises.catalogue import TITLES, Catalogue
from planexec_kit.course.notebook_file import editions_opened, read_cells
from planexec_kit.course.workspace import WITHHELD, course_files
from planexec_kit.errors import KitError

NOTE = """# Solutions

Your instructor has the solutions.

This is a courtesy and no lock: the installed package holds the solutions of its own exercises. Once
you are told to, delete this file and run `planexec lab` in the course's folder, which adds those.
In the browser edition, they appear when your instructor publishes them.
"""


@contextmanager
def handout(*courses: Path, solutions: bool = True) -> Iterator[Path]:
    """A temporary folder with these courses' files. A later one's replace an earlier one's."""
    with TemporaryDirectory(prefix="planexec-") as scratch:
        root = Path(scratch)
        for course in courses:
            for source in course_files(course):
                copy = root / source.relative_to(course)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
        clean_exercises(root)
        if not solutions or (root / WITHHELD).exists():
            shutil.rmtree(root / "solutions", ignore_errors=True)
            (root / "solutions").mkdir()
            (root / WITHHELD).write_text(NOTE, encoding="utf-8")
        yield root


def clean_exercises(root: Path) -> None:
    """An exercise that was worked on is derived afresh. Copies of one are left out."""
    folder = root / "exercises"
    exercises = {folder / f"{name}.ipynb" for name in Catalogue(folder).names}
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        if path in exercises:
            clean(path, root)
        elif is_a_copy(path):
            path.unlink()


def is_a_copy(path: Path) -> bool:
    """Another notebook that opens an exercise, or one of the kit's saved as a script or a page."""
    if path.suffix != ".ipynb":
        return path.stem in TITLES or path.name == "showcase.html"  # which the capstone writes
    try:
        return bool(editions_opened(read_cells(path)))
    except KitError:
        return True


def clean(path: Path, root: Path) -> None:
    import nbformat  # it is slow to import

    from planexec_kit.course.exercises import solutions

    theirs = stamp = None
    with suppress(KitError):
        notebook = solutions.read_notebook(path)
        theirs, stamp = solutions.fingerprint(notebook), notebook.metadata.get(solutions.STAMP)
    is_here = (root / "solutions" / path.name).exists()
    if (stamp and stamp == theirs) or not (stamp or is_here or path.stem in TITLES):
        return  # as `planexec derive` left it, or else written by hand
    try:
        exercise = solutions.derive_exercise(
            solutions.read_solution(path.stem, root if is_here else None)
        )
    except KitError as error:
        raise KitError(f"No clean {path.name} can be made without its solution. {error}") from None
    if stamp and stamp != solutions.fingerprint(exercise):
        raise KitError(
            f"exercises/{path.name} and its solution have both changed. "
            f"Move it away, and run: planexec derive solutions/{path.name}"
        )
    if theirs != solutions.fingerprint(exercise):
        nbformat.write(exercise, path)


def own_course(given: Path) -> Path:
    """The instructor's course that --course names, by its own folder or by its exercises/."""
    folder = given.expanduser().resolve()
    course = folder.parent if folder.name == "exercises" else folder
    if not (course / "exercises").is_dir():
        raise KitError(f"{given} has no exercises/ folder. Give --course your copy of the course.")
    return course
