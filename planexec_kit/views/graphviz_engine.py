"""From DOT to SVG, with whichever Graphviz this machine has."""

import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from planexec_kit.runtime.tools import IN_BROWSER
from planexec_kit.views.dot import SANS

DOT_SECONDS = 30
STDERR = 2

_one_at_a_time = threading.Lock()  # Graphviz keeps global state


def render_svg(dot_source: str) -> str | None:
    """The graph as SVG, by pygraphviz or else a `dot` on PATH. None if neither can draw it."""
    svg = _by_page(dot_source) if IN_BROWSER else _by_library(dot_source) or _by_command(dot_source)
    if not svg:
        return None
    text = svg.decode("utf-8", errors="replace")
    return text[text.find("<svg") :]


def _by_page(dot_source: str) -> bytes | None:
    import planexec_page  # course/site/worker.js makes it

    # It sees no fonts, and takes a list of them for narrow Times. So it measures by a wide one.
    ours, wide = f'="{SANS}"', '="DejaVu Sans"'
    svg: str | None = planexec_page.svg(dot_source.replace(ours, wide))
    return svg.replace(wide, ours).encode(errors="replace") if svg else None


def _by_library(dot_source: str) -> bytes | None:
    try:
        import pygraphviz
    except ImportError:
        return None
    with _one_at_a_time, _silence():
        try:
            svg: bytes = pygraphviz.AGraph(string=dot_source).draw(format="svg", prog="dot")
        except (ValueError, OSError):
            return None
    return svg


def _by_command(dot_source: str) -> bytes | None:
    if (dot := shutil.which("dot")) is None:
        return None
    try:
        return subprocess.run(
            [dot, "-Tsvg"],
            input=dot_source.encode("utf-8", errors="replace"),
            capture_output=True,
            timeout=DOT_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


@contextmanager
def _silence() -> Iterator[None]:
    """Fontconfig warns from C, past `sys.stderr`, and Jupyter would put that in the cell."""
    try:
        original = os.dup(STDERR)
    except OSError:  # this process has no stderr
        yield
        return
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), STDERR)
        yield
    finally:
        os.dup2(original, STDERR)
        os.close(original)
