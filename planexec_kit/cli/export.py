"""planexec export: write the course as static HTML, for reading or projecting."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a new or empty folder, or an earlier export"
    )
    parser.epilog = "Run inside a copy made by `planexec lab`, it exports that copy."


def main(args: argparse.Namespace) -> int:
    from planexec_kit.course.export import export_course
    from planexec_kit.course.workspace import course_root, enclosing_workspace

    index = export_course(enclosing_workspace() or course_root(), args.folder.expanduser())
    print(f"Open {index} in a browser.")
    return 0
