"""planexec compare: run the agents on the same tasks, from recordings or live."""

import argparse
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from planexec_kit.errors import KitError, UsageError

OWN_NAMES = ("TASKS", "AGENTS", "MODEL")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It replays the kit's recording. With PLANEXEC_MODEL set it asks that model instead, "
        "and resumes where it stopped. "
        "--agent, --task and --family can be repeated."
    )
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE.py",
        help="a Python file of yours to run, which sets any of TASKS, AGENTS and MODEL",
    )
    parser.add_argument(
        "--agent",
        action="append",
        help="only react, rewoo, plan_and_execute, hybrid or one of yours",
    )
    parser.add_argument("--task", action="append", metavar="ID", help="only this task")
    parser.add_argument("--family", action="append", help="only this family, such as disrupted")
    pools = parser.add_mutually_exclusive_group()
    pools.add_argument(
        "--unseen",
        action="store_true",
        help="use the forty tasks in worlds that no prompt was tuned on; needs a live model",
    )
    pools.add_argument(
        "--practice",
        action="store_true",
        help="use the ten practice tasks, on which prompts are tuned",
    )
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write one row a run")
    parser.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    parser.add_argument(
        "--folder",
        type=Path,
        metavar="DIR",
        help="keep each run's journal here (default for a live model: ./planexec-runs)",
    )


def main(args: argparse.Namespace) -> int:
    if args.file is None:
        return run(args, {})
    with blamed_on(args.file):
        return run(args, load(args.file))


def run(args: argparse.Namespace, own: dict[str, Any]) -> int:
    from planexec_kit.course.comparison import AGENTS, compare
    from planexec_kit.course.comparison.running import AGENTS_AND_RELEASED, check_line_up
    from planexec_kit.course.comparison.tables import report
    from planexec_kit.course.spreadsheet import write_csv
    from planexec_kit.models import LiveModel, get_model
    from planexec_kit.scenarios import PRACTICE, TASKS
    from planexec_kit.scenarios.unseen import UNSEEN

    if (args.practice or args.unseen) and "TASKS" in own:
        option = "--practice" if args.practice else "--unseen"
        raise UsageError(f"{args.file} has TASKS of its own. Drop {option}.")
    pool = own.get("TASKS", UNSEEN if args.unseen else PRACTICE if args.practice else TASKS)
    line_up = own.get("AGENTS", AGENTS_AND_RELEASED if args.unseen else AGENTS)
    check_line_up(pool, line_up)
    agents = {name: line_up[name] for name in chosen("agent", args.agent, list(line_up))}
    task_ids = chosen("task", args.task, [task.id for task in pool])
    families = chosen("family", args.family, [task.family for task in pool])
    tasks = [task for task in pool if task.id in task_ids and task.family in families]
    if not tasks:
        raise UsageError("None of those tasks is in that family. Drop --task or --family.")
    if args.csv and (args.csv.is_dir() or not args.csv.parent.is_dir()):
        raise UsageError(f"Cannot write {args.csv}. Name a file in a folder that exists.")

    model = own.get("MODEL")
    if args.unseen and model is None:
        if LiveModel.from_env() is None:
            raise UsageError("--unseen needs a live model. Set PLANEXEC_MODEL.")
        model = get_model("unseen")
    result = compare(tasks, agents, model, folder=args.folder)
    if args.csv:
        rows = result.rows()
        write_csv(args.csv, list(rows[0]), [list(row.values()) for row in rows])
    print(report(result, args.markdown))
    return 0


def load(file: Path) -> dict[str, Any]:
    """Run the user's file as a module, and take what it sets."""
    spec = spec_from_file_location("planexec_own_file", file.absolute())
    if not (spec and spec.loader and file.is_file()):
        raise UsageError(f"{file} is not a Python file.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.insert(0, str(file.absolute().parent))  # as Python does, for the files beside it
    spec.loader.exec_module(module)
    own = {name: vars(module)[name] for name in OWN_NAMES if name in vars(module)}
    if not own:
        raise UsageError(f"{file} sets none of {', '.join(OWN_NAMES)}. See docs/scenarios.md.")
    return own


@contextmanager
def blamed_on(file: Path) -> Iterator[None]:
    """A slip in the user's file is one line, which says where it is."""
    try:
        yield
    except SyntaxError as error:
        raise UsageError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == file.absolute()]
        if not lines:
            raise
        kind = "" if isinstance(error, KitError) else f"{type(error).__name__}: "
        raise UsageError(f"{file}, line {lines[-1]}: {kind}{error}") from None


def chosen(noun: str, asked: list[str] | None, names: list[str]) -> list[str]:
    """The names that were asked for, or all of them."""
    from planexec_kit.course.comparison.results import require

    names = list(dict.fromkeys(names))
    for name in asked or ():
        require(noun, name, names)
    return asked or names
