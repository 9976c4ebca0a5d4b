"""A made-up code base, in which one field must be renamed in five files and the result verified."""

from collections.abc import Iterable

from planexec_kit.runtime.tools import ToolError, tool
from planexec_kit.scenarios.world import World, find

OLD, NEW = "mail", "email"
GOAL = (
    f"Rename the field {OLD} to {NEW} in five files: model, repository, service, router, tests. "
    "Then verify."
)
FILES = {
    "model": "class User: mail: str",
    "repository": "def save(user): db.insert(user.mail)",
    "service": "def welcome(user): send(user.mail)",
    "router": "def show(user): return user.mail",
    "tests": "def test_show(): assert show(ada) == ada.mail",
}


class Refactor(World):
    """Each file is one line of text, which is never run."""

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.files = dict(FILES)
        self.verified = False
        self.tools = [tool(writes=True)(self.rename_in), tool(self.verify)]

    def rename_in(self, file: str) -> str:
        """Rename the field in one file."""
        file, _ = find(self.files, file.removesuffix(".py"), "file")
        if file in self._old_files():
            self.files[file] = self.files[file].replace(OLD, NEW)
            self.effects.append(f"renamed in {file}")
        return f"{file} uses {NEW}"

    def verify(self) -> str:
        """Check every file."""
        if old := self._old_files():
            raise ToolError(f"The old name is still in: {', '.join(old)}.")
        self.verified = True
        return "all files pass"

    def left_to_do(self) -> list[str]:
        """The goal test: which of the six steps have not happened. Empty means success."""
        return self._old_files() + ([] if self.verified else ["verify"])

    def _old_files(self) -> list[str]:
        return [file for file, text in self.files.items() if NEW not in text]
