"""What was handed in, as one tree in which a zip is a folder."""

import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from planexec_kit.errors import KitError

MAX_GIGABYTES, MAX_FILES = 2, 100_000  # unpacked, from all zips together
MAX_NESTING = 3  # of zips in zips
MAX_FILES_BESIDE, MAX_BYTES_BESIDE = 200, 5_000_000  # a notebook; the bytes are of one file
LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Item:
    """A file or a folder."""

    path: Path  # where it can be read
    place: tuple[str, ...]  # where it stood: the folders and zips above it, then its name
    nesting: int = 0  # how many zips it came out of
    fault: str = ""  # why it stayed shut

    @property
    def name(self) -> str:
        return self.place[-1]

    @property
    def is_notebook(self) -> bool:
        return self.path.suffix.lower() == ".ipynb" and self.path.is_file() and not self.fault


@dataclass
class Files:
    scratch: Path
    bytes_left: int = MAX_GIGABYTES * 10**9
    files_left: int = MAX_FILES
    listed: dict[Item, list[Item]] = field(default_factory=dict)

    def inside(self, folder: Item) -> list[Item]:
        if folder not in self.listed:
            paths = [path for path in sorted(folder.path.iterdir()) if not is_hidden(path)]
            items = [Item(path, (*folder.place, path.name), folder.nesting) for path in paths]
            self.listed[folder] = [self.opened(item) for item in items]
        return self.listed[folder]

    def opened(self, item: Item) -> Item:
        """A zip as a folder, or else with its fault. Anything else as it is."""
        if item.path.is_symlink() and item.path.is_file():  # it could lead to anybody's file
            return Item(item.path, item.place, fault="it is a link")
        if item.path.suffix.lower() != ".zip" or not item.path.is_file():
            return item
        try:
            if item.nesting == MAX_NESTING:
                raise KitError(f"it lies inside {MAX_NESTING} other zips")
            folder = self.unpack(item.path)
        except KitError as error:
            return Item(item.path, item.place, fault=str(error))
        return Item(folder, (*item.place[:-1], item.name[: -len(".zip")]), item.nesting + 1)

    def unpack(self, path: Path) -> Path:
        folder = self.new_folder()
        try:
            with open_zip(path) as archive:
                members = archive.infolist()
                self.spend(sum(member.file_size for member in members), len(members))
                for member in members:
                    extract(archive, member, folder)
        except DAMAGE as error:
            locked = "password" in str(error)
            raise KitError(
                "it needs a password" if locked else f"it is damaged ({error})"
            ) from None
        return folder

    def spend(self, size: int, count: int) -> None:
        if size > self.bytes_left or count > self.files_left:
            raise KitError(
                f"the zips would unpack to over {MAX_GIGABYTES} GB or {MAX_FILES:,} files"
            )
        self.bytes_left -= size
        self.files_left -= count

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def renamed(self, item: Item, name: str, folder: Path) -> Item:
        """A copy of a file under its own name, without what a course platform put before it."""
        path = Path(shutil.copyfile(item.path, unused(folder / name)))
        return Item(path, item.place, item.nesting, item.fault)


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")  # macOS does not say that it is
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> None:
    """Always inside the folder, and never over another member of the same name."""
    name = member.filename.replace("\\", "/").replace(":", "_")  # PowerShell wrote backslashes
    path = folder.joinpath(*(part for part in name.split("/") if part.strip(". ")))
    if name.endswith("/") or path == folder:
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, unused(path).open("wb") as copy:
        shutil.copyfileobj(source, copy)


def unused(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} ({n})") if n else path for n in range(MAX_FILES + 1))
    return next(name for name in names if not name.exists())


def beside_a_notebook(folder: Path) -> list[Path]:
    """The small files there and one folder down, which it may import or read."""
    found = (
        path
        for path in chain(folder.glob("*"), folder.glob("*/*"))
        if not any(is_hidden(each) or each.is_symlink() for each in {path, path.parent} - {folder})
        and path.suffix.lower() != ".ipynb"
        and path.is_file()
        and path.stat().st_size <= MAX_BYTES_BESIDE
    )
    return list(islice(found, MAX_FILES_BESIDE))


def is_hidden(path: Path) -> bool:
    """Such as .ipynb_checkpoints, and what macOS adds to a zip."""
    is_a_notebook = path.suffix == ".ipynb" and not path.name.startswith("._")
    return path.name in LITTER or (path.name.startswith(".") and not is_a_notebook)
