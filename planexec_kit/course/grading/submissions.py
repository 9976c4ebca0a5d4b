"""Work out, from the files and folders given, who handed in which exercise."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from planexec_kit.course.exercises.exercise import TITLES
from planexec_kit.course.notebook_file import read_code_cells
from planexec_kit.errors import KitError

OPENS = re.compile(rf"""open_exercise\(\s*["']({"|".join(TITLES)})["']""")
# A learner may hand in their whole copy of the course, or of a virtual environment.
NOT_THEIR_WORK = ("solutions", "site-packages")


@dataclass(frozen=True)
class Submission:
    """One notebook. `owner` is its learner's folder, or failing that the notebook itself."""

    owner: Path
    exercise: str
    path: Path


@dataclass
class HandedIn:
    submissions: list[Submission] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # of learners, even if empty
    ignored: list[Path] = field(default_factory=list)  # notebooks that are no exercise

    def add_learner(self, folder: Path) -> None:
        self.folders.append(folder)
        found = self.identify(list(notebooks_under(folder)))
        self.submissions += [Submission(folder, name, path) for path, name in found.items()]

    def add_loose(self, paths: Sequence[Path]) -> None:
        """Notebooks in one folder: one learner's set, or a file from each learner."""
        found = self.identify(paths)
        keep_their_names = [path.stem.startswith(name) for path, name in found.items()]
        one_set = any(path.stem == name for path, name in found.items()) and (
            all(keep_their_names) or len(set(found.values())) == len(found)
        )
        for path, name in found.items():
            owner = path.parent if one_set or path.stem == name else path.with_name(who(path, name))
            self.submissions.append(Submission(owner, name, path))

    def add_folder(self, folder: Path) -> None:
        if (folder / "exercises").is_dir() and (folder / "notebooks").is_dir():
            self.add_learner(folder)  # a copy of the course
            return
        inside = sorted(path for path in folder.iterdir() if not is_hidden(path))
        loose = [path for path in inside if is_notebook(path)]
        self.add_loose(loose)
        for subfolder in filter(Path.is_dir, inside):
            if not loose or any(notebooks_under(subfolder)):
                self.add_learner(subfolder)

    def identify(self, paths: Sequence[Path]) -> dict[Path, str]:
        names = {path: exercise_in(path) for path in paths}
        self.ignored += [path for path, name in names.items() if not name]
        return {path: name for path, name in names.items() if name}

    def learners(self) -> dict[Path, str]:
        """Each owner's name: as much of the end of its path as tells it from the others."""
        owners = sorted({*self.folders, *(each.owner for each in self.submissions)})
        return {owner: distinct_name(owner, owners) for owner in owners}


def find_submissions(paths: Sequence[Path]) -> HandedIn:
    handed_in = HandedIn()
    loose: dict[Path, list[Path]] = {}
    for given in paths:
        path = given.resolve()
        if path.is_dir():
            handed_in.add_folder(path)
        elif is_notebook(path):
            loose.setdefault(path.parent, []).append(path)
        else:
            cause = "is not a notebook" if path.exists() else "does not exist"
            raise KitError(f"{given} {cause}. Give .ipynb files, or folders that hold them.")
    for notebooks in loose.values():
        handed_in.add_loose(notebooks)
    if not handed_in.submissions:
        raise KitError(
            f"Found no exercise in {', '.join(map(str, paths))}. "
            f"The exercises are: {', '.join(TITLES)}."
        )
    handed_in.submissions = list({each.path: each for each in handed_in.submissions}.values())
    return handed_in


def exercise_in(path: Path) -> str | None:
    """The exercise that a notebook opens, or else the one that its name holds."""
    try:
        code = "\n".join(cell.source for cell in read_code_cells(path))
    except KitError:
        code = ""  # marking it will say what is wrong
    if opened := OPENS.search(code):
        return opened[1]
    return next((name for name in TITLES if in_file_name(name).search(path.stem)), None)


def who(path: Path, exercise: str) -> str:
    """`ada` for ada.ipynb and for ada_plan_repair.ipynb."""
    return in_file_name(exercise).sub("", path.stem).strip(" _-.") or path.stem


def in_file_name(exercise: str) -> re.Pattern[str]:
    return re.compile(exercise.replace("_", "[ _-]?"), re.IGNORECASE)


def notebooks_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if is_hidden(path) or path.name in NOT_THEIR_WORK:
            continue
        if is_notebook(path):
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from notebooks_under(path)


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb" and path.is_file()


def is_hidden(path: Path) -> bool:
    """Such as .ipynb_checkpoints, and the __MACOSX of an unpacked archive."""
    return path.name.startswith((".", "__"))


def distinct_name(owner: Path, owners: Sequence[Path]) -> str:
    for length in range(1, len(owner.parts)):
        tail = owner.parts[-length:]
        if sum(other.parts[-length:] == tail for other in owners) == 1:
            return "/".join(tail)
    return owner.as_posix()
