"""For a cell that cannot run in the browser edition."""

import tomllib
from pathlib import Path

from planexec_kit.runtime.tools import IN_BROWSER

__all__ = ["IN_BROWSER", "show_desktop_run"]

DESKTOP_RUNS = Path(__file__).with_name("desktop_runs.toml")


def show_desktop_run(name: str) -> None:
    """Print what the cell printed on a desktop, and say that nothing ran here."""
    run = tomllib.loads(DESKTOP_RUNS.read_text(encoding="utf-8"))[name]
    print(f"NOT RUN HERE: {run['why']}. Your edits change nothing below.")
    print(f"This is what the cell printed on a desktop:\n\n{run['printed']}", end="")
