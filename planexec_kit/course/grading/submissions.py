"""Work out who handed in which exercise. Where that is unclear, a file gets a row of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from planexec_kit.course.exercises.catalogue import CHECKS, Catalogue
from planexec_kit.course.grading.files import Files, Item, beside_a_notebook
from planexec_kit.course.grading.names import (
    Tag,
    in_file_name,
    is_a_name,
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
NO_FILES = (
    "Notebooks that share a folder, or were given by name, were run without the files beside "
    "them. If they need those, put each learner's files in a folder, and mark the folders."
)
NO_EXERCISE = "it opens no exercise"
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

    def add_folder(self, folder: Item) -> None:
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
            self.sort_out(folder.place, items, folder.path)

    def sort_out(self, place: Owner, items: Sequence[Item], home: Path | None) -> None:
        """`home` is their folder, if the whole of it was handed in."""
        tags = self.tags(items)
        self.add_tagged(place, tags)
        rest = [item for item in items if item not in tags]
        loose = [item for item in rest if self.exercises_in(item)]
        folders = [
            item for item in rest if item.path.is_dir() and (not loose or self.work_in(item))
        ]
        for folder in folders:
            if self.is_from_a_platform(folder):
                self.add_folder(folder)
            else:
                self.add_learner(folder.place, self.files.inside(folder))
        owners = self.owners(place, loose, is_alone=not (tags or folders))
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

    def owners(self, place: Owner, notebooks: list[Item], is_alone: bool) -> dict[Item, Owner]:
        """Notebooks in one folder: one learner's set, or a file from each learner."""
        named = {
            item: who(item.path.stem, next(iter(self.exercises_in(item)))) for item in notebooks
        }
        owners = {}
        for item, name in named.items():
            if is_alone and not any(named.values()):
                owners[item] = place
            elif is_a_name(name):
                owners[item] = (*place, name)
            else:
                owners[item] = (*place, item.name)
                note = "it is unclear who owns this file, so it has a row of its own."
                self.notes.append((owners[item], note))
        return owners

    def add_learner(self, owner: Owner, items: Sequence[Item]) -> None:
        """Submit each exercise. Name what could not be read or, if there is no work, everything."""
        self.folders.append(owner)
        left = []
        for item in items:
            for file in self.files_in(item):
                name = "/".join(file.place[len(item.place) - 1 :])
                if self.exercises_in(file):
                    self.submit(owner, file, name, file.path.parent)
                elif self.is_unread(file):
                    left.append(f"{name} ({self.why_not(file)})")
        if not any(map(self.work_in, items)):
            left += [item.name for item in items if not self.is_unread(item)]
        if left:
            more = f", and {len(left) - 20} more" if len(left) > 20 else ""
            self.notes.append((owner, f"not marked: {', '.join(left[:20])}{more}."))

    def is_unread(self, file: Item) -> bool:
        """A notebook or zip that may hold work. A lesson holds none."""
        may_hold_work = file.path.suffix.lower() in (".ipynb", ".zip")
        return may_hold_work and self.why_not(file) != NO_EXERCISE

    def note_mixed_work(self) -> None:
        """A name or a subfolder may stand for a draft or for a person. Only a reader can tell."""
        for owner in self.learners():
            theirs = [each for each in self.submissions if each.owner == owner]
            if len({(each.path.parent, who(each.path.stem, each.exercise)) for each in theirs}) > 1:
                names = ", ".join(dict.fromkeys(each.name for each in theirs))
                advice = "If they are several people's, mark their folder separately."
                self.notes.append((owner, f"counted as one learner's work: {names}. {advice}"))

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
        files = Counter((tag.learner, tag.file) for tag in tags.values())
        canvas = {
            item: tag
            for item, tag in tags.items()
            if tag.upload and uploads[tag.upload] == files[tag.learner, tag.file] == 1
        }
        copies = Counter(exercise for item in canvas for exercise in self.work_in(item))
        if len({tag.learner for tag in canvas.values()}) == 1 and copies.total() > len(copies):
            canvas = {}  # a code before every name would make the whole class one learner
        return {item: tag for item, tag in tags.items() if item in canvas or not tag.upload}

    def is_from_a_platform(self, folder: Item) -> bool:
        """Whether a course platform's download of several learners is here, or further down."""
        items = self.files.inside(folder)
        tags = self.tags(items)
        if len({tag.learner for tag in tags.values()}) > 1 and any(map(self.work_in, tags)):
            return True
        subfolders = [item for item in items if item.path.is_dir() and self.work_in(item)]
        names = {item.name for item in items}
        return is_nbgrader(names) or any(map(self.is_from_a_platform, subfolders))

    def files_in(self, item: Item) -> Iterator[Item]:
        """A file itself, or the learner's files anywhere under a folder."""
        if not item.path.is_dir():
            yield item
        elif item.path.name not in NOT_THEIR_WORK and not item.path.is_symlink():
            for each in self.files.inside(item):
                yield from self.files_in(each)

    def work_in(self, item: Item) -> set[str]:
        return {exercise for file in self.files_in(item) for exercise in self.exercises_in(file)}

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
        handed_in.sort_out(place, items, None)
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
    handed_in.note_mixed_work()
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
    fault = "" if known or by_name else NO_EXERCISE
    return Reading(known or by_name, written_answers(cells), fault)


def is_course(names: set[str]) -> bool:
    return "exercises" in names and bool(names & {"notebooks", "solutions"})


def is_nbgrader(names: set[str]) -> bool:
    return "submitted" in names and bool(names & {"source", "release", "nbgrader_config.py"})
