"""Which exercises there are: the kit's, and an instructor's own in NAME_checks.py files."""

import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from planexec_kit.course.exercises.task import Task
from planexec_kit.course.own_file import blamed_on, load_module
from planexec_kit.errors import UsageError

# In the course's order. Each name is a notebook, and a module here that holds its TASKS.
TITLES = {
    "plan_repair": "Plan repair",
    "knowledge_base": "Knowledge base",
    "competitor_research": "Competitor research",
    "replan_design": "Replan design",
    "choose_a_pattern": "Choose a pattern",
    "capstone": "Capstone",
}
CHECKS = "_checks.py"


@dataclass(frozen=True)
class Catalogue:
    folder: Path | None = None  # where an instructor's checks are

    @property
    def names(self) -> list[str]:
        files = sorted(self.folder.glob(f"*{CHECKS}")) if self.folder else []
        own = [file.name.removesuffix(CHECKS) for file in files]
        return [*TITLES, *(name for name in own if name.isidentifier() and name not in TITLES)]

    def title(self, name: str) -> str:
        plain = name.replace("_", " ").capitalize()
        return TITLES.get(name) or str(getattr(self.checks(name), "TITLE", plain))

    def tasks(self, name: str, edition: int | None = None) -> tuple[Task, ...]:
        """The tasks of one edition of the notebook, by default the newest."""
        tasks = getattr(self.checks(name), "TASKS", None)
        if not (isinstance(tasks, list | tuple) and {type(task) for task in tasks} == {Task}):
            raise UsageError(
                f"{name}{CHECKS} must set TASKS to a list of one or more Task objects."
            )
        if name in TITLES and edition == 1:  # those notebooks call no task optional
            tasks = [replace(task, optional=False) for task in tasks]
        return tuple(task for task in tasks if edition is None or task.edition <= edition)

    def first(self, name: str, count: int) -> tuple[Task, ...]:
        """The tasks of the edition that has this many."""
        return self.tasks(name, self.tasks(name)[count - 1].edition)

    def checks(self, name: str) -> ModuleType:
        if name in TITLES:
            return import_module(f"{__package__}.{name}")
        if self.folder is None or name not in self.names:
            raise UsageError(
                f"There is no exercise {name!r}. There are: {', '.join(self.names)}. "
                f"An instructor's own needs {name}{CHECKS} beside its notebook."
            )
        file = self.folder / f"{name}{CHECKS}"
        # A notebook may import from the file too, and both must get the same classes.
        if (module := sys.modules.get(file.stem)) and is_from(module, file):
            return module
        with blamed_on(file):
            return load_module(file, file.stem)


def is_from(module: ModuleType, file: Path) -> bool:
    source = Path(module.__file__ or "")
    return source.is_file() and source.read_bytes() == file.read_bytes()


def exercises_folder() -> Path:
    """From a notebook that is ../exercises; from the top of the course, ./exercises."""
    here = Path("exercises").absolute()
    return here if here.is_dir() else Path.cwd().parent / "exercises"
