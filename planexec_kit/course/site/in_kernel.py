"""Runs in the browser, as each kernel starts. It gives the kernel a copy of the learner's files.

Before a cell, the copy takes what has changed in the browser's storage. After a cell or a widget's
callback, the storage takes what Python has changed. page/files.js is the other half.
"""

import builtins
import os
import shutil
import warnings
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from planexec_kit.course.workspace import PACKAGE
from planexec_kit.errors import UsageError

FOLDER, GONE = True, False  # in place of a file's content


class Mirror:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.seen: dict[str, object] = {}

    def take(self, changes: Iterable[tuple[str, bytes | bool]]) -> None:
        here = Path.cwd()
        os.chdir(self.root)  # a folder cannot be removed from under us, as a rename needs
        for name, content in sorted(changes):
            path = self.root / name
            if path.is_dir() and content is not FOLDER:
                shutil.rmtree(path)
            elif path.is_file():
                path.unlink()
            if content is FOLDER:
                path.mkdir(parents=True, exist_ok=True)
            elif isinstance(content, bytes):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        self.seen = self.look()
        os.chdir(here if here.is_dir() else self.root)

    def changes(self) -> list[tuple[str, str | bool]]:
        """What Python has written or removed since it was last asked, with files in base64."""
        before, self.seen = self.seen, self.look()
        return [(name, GONE) for name in before if name not in self.seen] + [
            (name, state is FOLDER or b64encode((self.root / name).read_bytes()).decode())
            for name, state in self.seen.items()
            if before.get(name) != state
        ]

    def look(self) -> dict[str, object]:
        return {
            path.relative_to(self.root).as_posix(): (
                path.is_dir() or (path.stat().st_mtime_ns, path.stat().st_size)
            )
            for path in sorted(self.root.rglob("*"))
            if path.exists() and "__pycache__" not in path.parts
        }


async def start() -> None:
    import planexec_page as page
    from pyodide.ffi import to_js
    from pyodide_kernel import ipython_shell as shell

    mirror = Mirror(Path("/course"))
    mirror.root.mkdir()
    (PACKAGE / "_course").symlink_to(mirror.root)

    async def receive() -> Any:
        news = (await page.receive()).to_py()
        mirror.take(
            (name, it if isinstance(it, bool) else bytes(it)) for name, it in news["changes"]
        )
        return news["folder"]

    def send() -> None:
        if changes := mirror.changes():
            page.send(to_js(changes))

    async def before_cell(lines: list[str]) -> list[str]:
        builtins.input = no_keyboard  # the kernel puts its own back for each cell
        send()
        await receive()
        return lines

    os.chdir(mirror.root / await receive())
    shell.kernel.lite_transform_manager.cleanup_transforms.append(before_cell)  # it may await
    shell.events.register("post_execute", send)
    shell.Completer.use_jedi = False
    # Neither matters with one thread, and a copy of the files that no other process has.
    warnings.filterwarnings("ignore", "only soft file lock|tqdm:disabling monitor")
    shell.system = shell.getoutput = no_terminal


def no_keyboard(prompt: object = "") -> NoReturn:
    raise UsageError("input() does not work in the browser. Set a variable, or use a widget.")


def no_terminal(command: str, **_: object) -> NoReturn:
    raise UsageError("The browser has no terminal. For a clean copy, see the My work menu.")
