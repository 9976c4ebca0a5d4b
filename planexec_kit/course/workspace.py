"""The learner's copy of the course. Nothing here overwrites their work."""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from planexec_kit.course.translations import CHOICE, ENGLISH, TRANSLATED, translate_file
from planexec_kit.course.whole_file import write_whole
from planexec_kit.errors import KitError

PACKAGE = Path(__file__).resolve().parent.parent
NOTEBOOK_FOLDERS = ("notebooks", "exercises", "solutions")
START_PAGE = "notebooks/00_start_here.ipynb"
LESSONS = "notebooks/[0-9][0-9]_*.ipynb"
DEFAULT_FOLDER = "planexec-course"
# Holds a dated folder for each update, with the files that it replaced.
EARLIER = "earlier-versions"

# Marks a folder as a copy of the course, and holds a digest of each file as the kit gave it.
MANIFEST = ".planexec-course.json"
# A checkout without git has no other record of its notebooks as they came.
ORIGINALS = ".planexec-originals"
# A copy that holds this note gets no solutions. It is not hidden, so it survives being handed on.
WITHHELD = "solutions/WITHHELD.md"


@dataclass
class Copied:
    """What copying the course did, as paths inside the course."""

    added: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # Kept, though the kit's has changed.


def course_root() -> Path:
    """The kit's own course: inside an installed package, or else the checkout."""
    for root in (PACKAGE / "_course", PACKAGE.parent):
        if (root / "notebooks").is_dir():
            return root
    raise KitError("This installation has no notebooks. Install planexec-kit again.")


def course_files(root: Path) -> list[Path]:
    """Every file of the course under `root`, without checkpoints, caches or clean copies."""
    found = [
        path for name in (*NOTEBOOK_FOLDERS, "docs") for path in sorted(root.glob(f"{name}/**/*"))
    ]
    # The kit marks each folder that it makes: a site, an export, a class's feedback, another copy.
    made = [path.parent for path in found if path.name.startswith(".planexec-")]
    return [
        path
        for path in (*found, root / "README.md")
        if path.is_file()
        and ".fresh" not in path.name
        and not any(
            part.startswith((".", "__")) and part != "__init__.py"
            for part in path.relative_to(root).parts
        )
        and not any(map(path.is_relative_to, made))
    ]


def course_names(root: Path) -> list[str]:
    """Each file's path inside the course, such as "docs/guide.md"."""
    return [path.relative_to(root).as_posix() for path in course_files(root)]


def course_notebooks(root: Path) -> list[Path]:
    """The lessons in order, then the exercises, then their solutions."""
    return [path for path in course_files(root) if path.suffix == ".ipynb"]


def enclosing_workspace() -> Path | None:
    """The copy of the course that holds the current folder, if one does."""
    here = Path.cwd()
    marked = (
        f for f in (here, *here.parents) for sign in (MANIFEST, WITHHELD) if (f / sign).is_file()
    )
    return next(marked, None)


def default_workspace(root: Path, *, needs_a_copy: bool = False) -> Path:
    """The copy we are standing in, else the checkout itself, else a folder in this one."""
    if not (root / "pyproject.toml").is_file():
        return enclosing_workspace() or Path.cwd() / DEFAULT_FOLDER
    return enclosing_workspace() or (root / DEFAULT_FOLDER if needs_a_copy else root)


def prepare_workspace(root: Path, workspace: Path) -> Copied:
    """Give the workspace every file of the course that it lacks."""
    if workspace.exists() and not workspace.is_dir():
        raise KitError(f"{workspace} is a file. Name a folder for the course.")
    if workspace.resolve() != root.resolve():
        refuse_to_mix(root, workspace)
        return _copy_missing(root, workspace)
    if not _has_git(root):
        _copy_missing(root, root / ORIGINALS)
    return Copied()


def set_language(workspace: Path, language: str, only: Collection[str] | None = None) -> None:
    """Put the course's own text into this language, in every file or in `only` these."""
    (workspace / CHOICE).write_text(language, encoding="utf-8")
    for path in [path for pattern in TRANSLATED for path in workspace.glob(pattern)]:
        name = path.relative_to(workspace).as_posix()
        if path.is_file() and (only is None or name in only):
            before = path.read_bytes()
            if (after := translate_file(name, before, language)) != before:
                write_whole(path, after)


def read_in_english(course: Path, name: str) -> bytes:
    """Versions are compared in English, so that a copy's language makes no difference."""
    return translate_file(name, (course / name).read_bytes(), ENGLISH)


def refuse_to_mix(root: Path, workspace: Path) -> None:
    """If lessons were renamed, adding the missing ones would put two courses in one folder."""
    ours, given = digests(root), _given(workspace)
    new = [name for name in ours if name not in given]
    old = [name for name in given if name not in ours and (workspace / name).exists()]
    if all(any(fnmatch(name, LESSONS) for name in names) for names in (new, old)):
        raise KitError(
            f"{workspace} holds an earlier version of the course. To get the new lessons, run "
            f'`planexec lab "{workspace}" --update`. Your exercises and your own files stay where '
            f"they are, and your old lessons move to {EARLIER}/. "
            "If you use start.py, type `python start.py` in place of `planexec`."
        )


def move_outdated(root: Path, workspace: Path) -> Path | None:
    """Move what the kit has changed or dropped into a new folder. None if there is no such file."""
    if (workspace / PACKAGE.name).is_dir():
        raise KitError(
            f"{workspace} is the kit's own folder, and --update is for a copy of the course. "
            "If you work in a copy, name its folder. If you work here, download or clone the "
            "newest kit into a new folder, and copy your work from exercises/ into it."
        )
    if not (given := _given(workspace)):
        raise KitError(f"{workspace} holds no copy of the course. Name the folder of your copy.")
    ours = digests(root)

    def is_outdated(name: str, now: str) -> bool:
        if name not in ours:  # In the other folders, it is an instructor's exercise.
            return name in given and name.startswith(("notebooks/", "docs/"))
        holds_work = name.startswith("exercises/") and now != given.get(name)
        return ours[name] not in (now, given.get(name)) and not holds_work

    outdated = [name for name, now in digests(workspace).items() if is_outdated(name, now)]
    if not outdated:
        return None
    _write_manifest(workspace, given)  # so that an update that is interrupted can be run again
    folder = _new_dated_folder(workspace / EARLIER)
    for name in outdated:
        theirs, kept = workspace / name, (folder / name).parent
        kept.mkdir(parents=True, exist_ok=True)
        clean_copies = [] if name.startswith("exercises/") else _clean_copies(theirs)
        for path in (*clean_copies, theirs):
            shutil.move(path, kept)
    return folder


def _new_dated_folder(parent: Path) -> Path:
    names = (f"{date.today()}" if n == 1 else f"{date.today()}-{n}" for n in count(1))
    folder = next(parent / name for name in names if not (parent / name).exists())
    folder.mkdir(parents=True)
    return folder


def _clean_copies(path: Path) -> list[Path]:
    return [each for each in path.parent.iterdir() if each.name.startswith(f"{path.stem}.fresh")]


def fresh_copy(root: Path, workspace: Path, name: str) -> Path:
    """Put a clean copy of one file beside the learner's, and return its path."""
    relative = _find(root, name)
    content = original(root, relative)
    theirs = workspace / relative
    for number in count(1):
        label = "fresh" if number == 1 else f"fresh-{number}"
        copy = theirs.with_name(f"{theirs.stem}.{label}{theirs.suffix}")
        if _create(copy, content):
            break
    # An update never moves an exercise that holds work, so this is how its new version arrives.
    if relative.startswith("exercises/") and (given := _read_manifest(workspace)):
        _write_manifest(workspace, given | {relative: digest(content)})
    return copy


def _copy_missing(root: Path, workspace: Path) -> Copied:
    given = _read_manifest(workspace)
    copied = Copied()
    for source in course_files(root):
        relative = source.relative_to(root).as_posix()
        content, theirs = source.read_bytes(), workspace / relative
        if _create(theirs, content):
            copied.added.append(relative)
        elif given.get(relative) != digest(content) and not _holds(workspace, relative, content):
            copied.outdated.append(relative)
            continue
        given[relative] = digest(content)
    _write_manifest(workspace, given)
    return copied


def _create(path: Path, content: bytes) -> bool:
    """Write a new file. False if the name is taken, which the system decides in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():  # Windows reports a folder of that name as a lack of permission.
        return False
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()  # Half a file would pass for the learner's work next time.
        raise
    return True


def _find(root: Path, name: str) -> str:
    """The file meant by a path, a name or a number. An exercise wins over its solution."""
    files = _known_files(root)
    wanted = Path(name.replace("\\", "/"))
    in_folder = [path for path in files if path.parent.name == wanted.parent.name]
    for path in in_folder + files:
        if wanted.name in (path.name, path.stem) or (
            name.isdigit() and path.name.startswith(f"{name.zfill(2)}_")
        ):
            return path.as_posix()
    names = dict.fromkeys(path.stem for path in files if path.suffix == ".ipynb")
    raise KitError(f'The course has no notebook "{name}". It has: {", ".join(names)}.')


def _known_files(root: Path) -> list[Path]:
    """The course's files, with any that the learner has deleted from a checkout."""
    files = [
        path.relative_to(base) for base in (root, root / ORIGINALS) for path in course_files(base)
    ]
    if _has_git(root):
        deleted = _git(root, "ls-files", "-z", "--deleted", *NOTEBOOK_FOLDERS).decode()
        files += [Path(name) for name in deleted.split("\0") if name]
    return sorted(files, key=lambda path: path.parts[0] == "solutions")


def original(root: Path, relative: str) -> bytes:
    """A file as the kit came. In a checkout, the one on disk may be the learner's."""
    if not _has_git(root):
        kept = root / ORIGINALS / relative
        return (kept if kept.is_file() else root / relative).read_bytes()
    return _git(root, "show", f"HEAD:{relative}")


def not_the_kits(root: Path, course: Path) -> list[str]:
    """The files of a course that the kit did not come with, or that have changed since."""

    def is_the_kits(name: str) -> bool:
        if (root / ORIGINALS).is_dir() and not (root / ORIGINALS / name).is_file():
            return False
        try:
            return _holds(course, name, original(root, name))
        except (KitError, FileNotFoundError):
            return False

    return [name for name in course_names(course) if name != WITHHELD and not is_the_kits(name)]


def _git(root: Path, *words: str) -> bytes:
    done = subprocess.run(["git", *words], cwd=root, capture_output=True, check=False)
    if done.returncode != 0:
        raise KitError(
            f"git could not give a clean copy: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout


def _has_git(root: Path) -> bool:
    return (root / ".git").exists() and shutil.which("git") is not None


def _holds(course: Path, name: str, content: bytes) -> bool:
    return (course / name).is_file() and read_in_english(course, name) == content


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digests(course: Path) -> dict[str, str]:
    """A digest of each file of a course, by its path inside the course."""
    return {name: digest(read_in_english(course, name)) for name in course_names(course)}


def _given(workspace: Path) -> dict[str, str]:
    """What the kit gave. If the manifest is lost, that is the lessons, in an unknown version."""
    lessons = workspace.glob(LESSONS) if (workspace / START_PAGE).is_file() else ()
    unknown = {path.relative_to(workspace).as_posix(): "" for path in lessons}
    return _read_manifest(workspace) or unknown


def _read_manifest(workspace: Path) -> dict[str, str]:
    """The digests, or none if they are damaged: they only decide what is called outdated."""
    try:
        given = json.loads((workspace / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return given if isinstance(given, dict) else {}


def _write_manifest(workspace: Path, given: dict[str, str]) -> None:
    (workspace / MANIFEST).write_text(json.dumps(given, indent=1) + "\n", encoding="utf-8")
