"""`planexec show`: print a stored run, or write it as one HTML page."""

import argparse
from pathlib import Path

from planexec_kit import Run
from planexec_kit.errors import UsageError
from planexec_kit.runtime.events import FORMAT
from planexec_kit.views import draw, run_page, stack, trace
from planexec_kit.views.page import costs
from planexec_kit.views.preview import preview_view, stored_preview
from planexec_kit.views.view import titled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("journal", metavar="RUN.jsonl", type=Path, help="a run's journal")
    parser.add_argument("--html", metavar="FILE", type=Path, help="write one self-contained page")


def main(args: argparse.Namespace) -> int:
    run = Run.open(args.journal)
    if args.html is None:
        pending = [f"Pending {question.key}: {question.question}" for question in run.pending]
        preview = stored_preview(run.state)
        ahead = [titled("Preview", preview_view(preview, limit=None))] if preview else []
        print(stack(draw(run), trace(run, limit=None), costs(run), *pending, *ahead))
        return 0
    if _is_a_journal(args.html):
        raise UsageError(f"{args.html} is a run's journal. Give --html another file name.")
    args.html.write_text(run_page(run), encoding="utf-8", newline="\n")
    print(f"Wrote {args.html}")
    return 0


def _is_a_journal(path: Path) -> bool:
    """Judged by content, which covers links to the journal and other runs' journals too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1_000)
    return start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] == b"{" and FORMAT.encode() in start
