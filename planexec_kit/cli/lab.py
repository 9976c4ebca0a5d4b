"""planexec lab: open the course in JupyterLab."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from planexec_kit.course import workspace
from planexec_kit.course.handout import handout, own_course
from planexec_kit.course.translations import ENGLISH, LANGUAGES, language_of
from planexec_kit.errors import KitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="where your copy of the course goes; your work there is never overwritten "
        f"(default: the checkout, or ./{workspace.DEFAULT_FOLDER} from an installed package)",
    )
    parser.add_argument(
        "--language",
        choices=LANGUAGES,
        help="the language of part one and its exercises; the copy remembers it, and you can "
        f"change it later (from a checkout, the default DIR is then {workspace.DEFAULT_FOLDER})",
    )
    parser.add_argument("--no-launch", action="store_true", help="only copy the course")
    parser.add_argument(
        "--no-browser", action="store_true", help="print the address, and open no browser"
    )
    parser.add_argument("--port", type=_port, help="the port (default: 8888 or the next free one)")
    only = parser.add_mutually_exclusive_group()
    only.add_argument(
        "--update",
        action="store_true",
        help=f"only get the newest lessons; your old ones move to {workspace.EARLIER}/, "
        "and your exercises and your own files stay",
    )
    only.add_argument(
        "--fresh",
        metavar="NOTEBOOK",
        help="only put a clean copy of one notebook beside yours, such as 03 or plan_repair",
    )
    parser.add_argument(
        "--no-solutions",
        action="store_true",
        help="leave the solutions out of a new copy",
    )
    parser.add_argument(
        "--course",
        type=Path,
        metavar="DIR",
        help="copy your own version of the course, with your exercises and quizzes",
    )


def main(args: argparse.Namespace) -> int:
    root = workspace.course_root()
    usual = workspace.default_workspace(root, needs_a_copy=args.language is not None)
    folder = args.folder.expanduser() if args.folder else usual
    is_the_kit = folder.resolve() == root.resolve() or (folder / workspace.PACKAGE.name).is_dir()
    if is_the_kit and args.language not in (None, ENGLISH):
        raise KitError("The kit's own folder stays in English. Name a new folder for your copy.")
    remembered = language_of(folder)
    language = None if is_the_kit else args.language or remembered
    with source_for(folder, root, args) as source:
        if args.update:
            if earlier := workspace.move_outdated(source, folder):
                print(f"Your old lessons, with all your changes, are now in {earlier}.")
            else:
                print("No file was out of date. To get a clean copy of one, use --fresh.")
        copied = workspace.prepare_workspace(source, folder)
        if args.fresh is not None:
            is_special = args.course or (folder / workspace.WITHHELD).exists()
            copy = workspace.fresh_copy(source if is_special else root, folder, args.fresh)
            if language:  # The learner's notebooks are open, so leave them unless they asked.
                new = [*copied.added, copy.relative_to(folder).as_posix()]
                workspace.set_language(folder, language, new if language == remembered else None)
            print(f"A clean copy is at {copy}. Your own copy was not changed.")
            return 0
    if language:
        workspace.set_language(folder, language)
    added = f" (files added: {len(copied.added)})" if copied.added else ""
    print(f"The course is in {folder.resolve()}{added}.")
    if not args.folder and folder != workspace.default_workspace(root):
        print(f"To come back to your work there, give --language {language} again.")
    if copied.outdated:
        announce(copied.outdated, f'planexec lab "{folder}"')
    if not (args.no_launch or args.update):
        from planexec_kit.course.lab import serve  # JupyterLab is slow to import.

        serve(folder, port=args.port, open_browser=not args.no_browser)
    return 0


def announce(outdated: list[str], command: str) -> None:
    print("The kit has a newer version of these files. Your copies were not changed.")
    print(*(f"  {name}" for name in outdated), sep="\n")
    if all(name.startswith("exercises/") for name in outdated):
        print(f"You can go on with yours. For a new one beside it: {command} --fresh {outdated[0]}")
    else:
        print(f"To get the new lessons and keep all your work: {command} --update")


def source_for(folder: Path, root: Path, args: argparse.Namespace) -> AbstractContextManager[Path]:
    """The course to copy from."""
    if args.no_solutions and any(folder.glob("solutions/*.ipynb")):
        raise KitError(f"{folder} has the solutions already. Name a new folder for learners.")
    if folder.resolve() == root.resolve():
        if args.course or args.no_solutions:
            raise KitError("This is the kit's own folder. Name a new folder for learners.")
        return nullcontext(root)
    courses = [root, own_course(args.course)] if args.course else [root]
    is_withheld = args.no_solutions or (folder / workspace.WITHHELD).exists()
    return handout(*courses, solutions=not is_withheld)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)
