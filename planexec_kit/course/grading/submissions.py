"""Work out who handed in which exercise. Where that is unclear, a file gets a row of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from planexec_kit.course.exercises.catalogue import CHECKS, Catalogue
from planexec_kit.course.grading.files import Files, Item, beside_a_notebook
from planexec_kit.course.grading.names import (
    Tag,
    are_drafts,
    in_file_name,
    is_a_draft,
    is_a_name,
    is_a_person,
    platform_tag,
    shortest,
    who,
)
from planexec_kit.course.notebook_file import editions_opened, read_cells, written_answers
from planexec_kit.course.workspace import EARLIER
from planexec_kit.errors import KitError

Owner = tuple[str, ...]  # the place of a learner's folder or file

# A learner may hand in their whole copy of the course, or of a virtual environment.
NOT_THEIR_WORK = ("solutions", "site-packages", EARLIER)
COURSE_PARTS = (  # of a copy, and then of a checkout
    *("README.md", "docs", "notebooks", "solutions", EARLIER),
    *("CHANGELOG.md", "LICENSE", "benchmarks", "binder", "conftest.py", "planexec_kit"),
    *("pyproject.toml", "scripts", "start.py", "tests", "uv.lock"),
)
SAVED_BY_THE_COURSE = re.compile(r"my_agent(_\d+)?\.py|showcase\.html|working_copies")
NO_FILES = (
    "Notebooks that share a folder, or were given by name, were run without the files beside "
    "them. If they need those, put each learner's files in a folder, and mark the folders."
)
NO_WORK = "it holds no exercise (solutions/ does not count)"


@dataclass(frozen=True)
class Reading:
    """What a notebook holds."""

    editions: dict[str, int | None]  # by exercise; None if the notebook does not say
    written: dict[str, str]
    fault: str = ""  # why it cannot be read, or is no exercise


@dataclass(frozen=True)
class Submission:
    owner: Owner
    exercise: str
    path: Path
    name: str  # as it was handed in
    home: Path | None  # its folder, if all that is in there is this learner's
    reading: Reading = field(compare=False)


@dataclass
class HandedIn:
    files: Files
    catalogue: Catalogue
    submissions: list[Submission] = field(default_factory=list)
    folders: list[Owner] = field(default_factory=list)  # of learners, even if empty
    notes: list[tuple[Owner | None, str]] = field(default_factory=list)
    readings: dict[Path, Reading] = field(default_factory=dict)

    def add_folder(self, folder: Item, prefix: str = "") -> None:
        """A folder that may hold several learners' work."""
        items = self.files.inside(folder)
        names = {item.name for item in items}
        if is_course(names):
            self.add_learner(folder.place, items)
        elif is_nbgrader(names):
            for item in items:
                if item.name == "submitted" and item.path.is_dir():
                    self.add_folder(item)
                else:
                    self.pass_over(item, "it is outside nbgrader's submitted/")
        else:
            self.sort_out(folder.place, items, prefix, folder.path)

    def sort_out(self, place: Owner, items: Sequence[Item], prefix: str, home: Path | None) -> None:
        """`home` is their folder, if the whole of it was handed in."""
        tags = self.tags(items)
        self.add_tagged(place, tags)
        rest = [item for item in items if item not in tags]
        loose = [item for item in rest if self.exercises_in(item)]
        folders = [
            item for item in rest if item.path.is_dir() and (not loose or self.work_in(item))
        ]
        for folder in folders:
            if not self.holds_several(folder):
                self.add_learner((*place, prefix + folder.name), self.files.inside(folder))
                self.note_subfolders((*place, prefix + folder.name), folder)
            elif len(items) == 1:
                self.add_folder(folder, prefix)
            else:
                note = f"{prefix}{folder.name}/ seems to hold several learners, so each has a row."
                self.notes.append((None, note))
                self.add_folder(folder, f"{prefix}{folder.name}/")
        owners = self.owners(place, loose, prefix, is_alone=not (tags or folders))
        is_shared = tags or folders or len(set(owners.values())) > 1
        for item, owner in owners.items():
            self.submit(owner, item, item.name, None if is_shared else home)
        for item in rest:
            if item not in loose and item not in folders:
                self.pass_over(item, self.why_not(item))

    def add_tagged(self, place: Owner, tags: dict[Item, Tag]) -> None:
        """Each learner's files come together under their own names, so that imports work."""
        by_learner = defaultdict(list)
        for item, tag in tags.items():
            by_learner[tag.learner].append(item)
        for learner, items in by_learner.items():
            home = self.files.new_folder()
            theirs = [
                item
                if item.path.is_dir() or item.fault
                else self.files.renamed(item, tags[item].file or "_", home)
                for item in items
            ]
            self.add_learner((*place, learner), theirs)

    def owners(
        self, place: Owner, notebooks: list[Item], prefix: str, is_alone: bool
    ) -> dict[Item, Owner]:
        """Notebooks in one folder: one learner's set, or a file from each learner."""
        named = {
            item: who(item.path.stem, next(iter(self.exercises_in(item)))) for item in notebooks
        }
        owners = {}
        for item, name in named.items():
            if is_alone and not any(named.values()):
                owners[item] = place
            elif is_a_name(name):
                owners[item] = (*place, prefix + name)
            else:
                owners[item] = (*place, prefix + item.name)
                note = "it is unclear who owns this file, so it has a row of its own."
                self.notes.append((owners[item], note))
        return owners

    def add_learner(self, owner: Owner, items: Sequence[Item]) -> None:
        self.folders.append(owner)
        if left := list(self.take_work(owner, items, "")):
            more = f", and {len(left) - 20} more" if len(left) > 20 else ""
            self.notes.append((owner, f"not marked: {', '.join(left[:20])}{more}."))

    def note_subfolders(self, owner: Owner, folder: Item) -> None:
        """They share no exercise, so no mark is at stake, but they may be two people's."""
        inside = [item for item in self.files.inside(folder) if item.path.is_dir()]
        names = [item.name for item in inside if self.work_in(item) and is_a_person(item.name)]
        if len(names) > 1:
            note = f"{', '.join(names)} count as one learner. If not, mark this folder separately."
            self.notes.append((owner, note))

    def take_work(self, owner: Owner, items: Sequence[Item], above: str) -> Iterator[str]:
        """Submit each exercise, and yield the names of the rest, but for the course's own."""
        course = self.catalogue.folder
        given = {path.name for path in course.iterdir()} if course else set()
        if any(item.name == "exercises" for item in items):
            given.update(COURSE_PARTS)
        for item in items:
            name, left = above + item.name, []
            if self.exercises_in(item):
                self.submit(owner, item, name, item.path.parent)
            elif item.path.is_dir() and self.work_in(item):
                left = list(self.take_work(owner, self.files.inside(item), f"{name}/"))
            elif item.is_notebook or item.fault:
                left = [f"{name} ({self.why_not(item)})"]
            else:
                left = [f"{name}/" if item.path.is_dir() else name]
            if item.fault or not (item.name in given or SAVED_BY_THE_COURSE.fullmatch(item.name)):
                yield from left

    def submit(self, owner: Owner, item: Item, name: str, home: Path | None) -> None:
        reading = self.read(item)
        if home and Path.home().resolve().is_relative_to(home):  # the instructor's own
            home = None
        self.submissions += [
            Submission(owner, e, item.path, name, home, reading) for e in reading.editions
        ]

    def pass_over(self, item: Item, why: str) -> None:
        self.notes.append((None, f"{'/'.join(item.place[-2:])} was not marked: {why}."))

    def why_not(self, item: Item) -> str:
        if item.is_notebook:
            return self.read(item).fault
        return item.fault or (NO_WORK if item.path.is_dir() else "it is not a notebook")

    def tags(self, items: Sequence[Item]) -> dict[Item, Tag]:
        """A date or a course's code looks like Canvas's numbers, so those must bear scrutiny."""
        exercises = self.catalogue.names
        tags = {item: tag for item in items if (tag := platform_tag(item.name, exercises))}
        uploads = Counter(tag.upload for tag in tags.values())
        copies = defaultdict(list)
        for item, tag in tags.items():
            for exercise in self.work_in(item) if tag.upload else ():
                copies[tag.learner, exercise].append(Path(tag.file).stem)
        doubtful = {owner for (owner, name), stems in copies.items() if not are_drafts(stems, name)}
        return {
            item: tag
            for item, tag in tags.items()
            if not (tag.upload and (uploads[tag.upload] > 1 or tag.learner in doubtful))
        }

    def holds_several(self, folder: Item) -> bool:
        """Whether the work here goes by two people's names, as files or as subfolders."""
        items = self.files.inside(folder)
        names = {item.name for item in items}
        if is_course(names) or folder.place[-2] == "submitted":
            return False
        if is_nbgrader(names) or len({tag.learner for tag in self.tags(items).values()}) > 1:
            return True
        claims, signed = defaultdict(set), set()
        for item in items:
            for exercise in self.work_in(item):
                name = who(item.path.stem, exercise) if item.is_notebook else item.name
                claims[exercise].add("" if is_a_draft(name) else name)
                if item.is_notebook and name != item.path.stem and is_a_person(name):
                    signed.add(name.casefold())
        has_own_work = {""} in claims.values()  # so `(1)` and `(2)` are one learner's downloads
        rivals = [[*filter(is_a_name if has_own_work else None, each)] for each in claims.values()]
        subfolders = [item for item in items if item.path.is_dir() and self.work_in(item)]
        is_a_wrapper = len(subfolders) == 1 and self.holds_several(subfolders[0])
        return is_a_wrapper or any(len(each) > 1 for each in (signed, *rivals))

    def work_in(self, item: Item) -> set[str]:
        """The exercises in a file, or anywhere under a folder."""
        if not item.path.is_dir():
            return set(self.exercises_in(item))
        if item.path.name in NOT_THEIR_WORK or item.path.is_symlink():
            return set()
        return {name for each in self.files.inside(item) for name in self.work_in(each)}

    def exercises_in(self, item: Item) -> dict[str, int | None]:
        return self.read(item).editions if item.is_notebook else {}

    def read(self, item: Item) -> Reading:
        if item.path not in self.readings:
            self.readings[item.path] = read_notebook(item.path, self.catalogue.names)
        return self.readings[item.path]

    def learners(self) -> dict[Owner, str]:
        owners = sorted({*self.folders, *(each.owner for each in self.submissions)})
        return {owner: shortest(owner, owners) for owner in owners}


def find_submissions(paths: Sequence[Path], scratch: Path, catalogue: Catalogue) -> HandedIn:
    """Zips are unpacked into `scratch`, which must last until the marking is done."""
    handed_in = HandedIn(Files(scratch), catalogue)
    loose: dict[Owner, list[Item]] = {}
    for path, given in {given.resolve(): given for given in paths}.items():
        item = handed_in.files.opened(Item(path, path.parts))
        if item.is_notebook or (path.exists() and platform_tag(item.name, catalogue.names)):
            loose.setdefault(path.parent.parts, []).append(item)
        elif item.path.is_dir():
            handed_in.add_folder(unwrapped(item, handed_in.files))
        elif item.fault:
            raise KitError(f"{given} cannot be unpacked: {item.fault}.")
        else:
            cause = "is not a notebook" if path.exists() else "does not exist"
            raise KitError(
                f"{given} {cause}. Give .ipynb files, or folders or zips that hold them."
            )
    for place, items in loose.items():
        handed_in.sort_out(place, items, "", None)
    if not handed_in.submissions:
        raise KitError(
            f"Found no exercise in {', '.join(map(str, paths))}. "
            f"The exercises are: {', '.join(catalogue.names)}. "
            + " ".join(note for _, note in handed_in.notes[:3])
        )
    inside = [p for p in paths if catalogue.folder and p.resolve().is_relative_to(catalogue.folder)]
    if inside and len(handed_in.learners()) > 1:
        raise KitError(
            f"{inside[0]} is in the course's exercises/, which every learner's code can read. "
            "Move it out of there."
        )
    shared = {each.path.parent for each in handed_in.submissions if not each.home}
    if any(map(beside_a_notebook, shared)):
        handed_in.notes.append((None, NO_FILES))
    once = {(each.path, each.exercise): each for each in handed_in.submissions}
    return replace(handed_in, submissions=list(once.values()))


def unwrapped(given: Item, files: Files) -> Item:
    """Zipping a folder puts that folder inside the zip."""
    items = files.inside(given)
    is_wrapped = given.nesting and len(items) == 1 and items[0].path.is_dir()
    if not is_wrapped or platform_tag(items[0].name, ()):
        return given
    return replace(items[0], place=given.place) if items[0].name == "exercises" else items[0]


def read_notebook(path: Path, exercises: Sequence[str]) -> Reading:
    """A notebook is known by the exercises that it opens, or else by its name."""
    by_name = dict.fromkeys(
        [name for name in exercises if in_file_name(name).search(path.stem)][:1]
    )
    try:
        cells = read_cells(path)
    except KitError as error:
        return Reading(by_name, {}, str(error).removesuffix("."))
    opened = editions_opened(cells)
    known: dict[str, int | None] = {name: opened[name] for name in opened if name in exercises}
    if opened and not known:
        own = min(opened)
        return Reading({}, {}, f"it opens {own}, so give --course the folder with {own}{CHECKS}")
    fault = "" if known or by_name else "it opens no exercise"
    return Reading(known or by_name, written_answers(cells), fault)


def is_course(names: set[str]) -> bool:
    return "exercises" in names and bool(names & {"notebooks", "solutions"})


def is_nbgrader(names: set[str]) -> bool:
    return "submitted" in names and bool(names & {"source", "release", "nbgrader_config.py"})
