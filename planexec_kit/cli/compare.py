"""planexec compare: run the agents on the same tasks, from recordings or live."""

import argparse
from pathlib import Path

from planexec_kit.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It replays the kit's recording. With PLANEXEC_MODEL set it asks that model instead, "
        "and resumes where it stopped. "
        "--agent, --task and --family can be repeated."
    )
    parser.add_argument(
        "--agent", action="append", help="only react, rewoo, plan_and_execute or hybrid"
    )
    parser.add_argument("--task", action="append", metavar="ID", help="only this task")
    parser.add_argument("--family", action="append", help="only clear, unknown or disrupted tasks")
    parser.add_argument(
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
    from planexec_kit.course.comparison import AGENTS, compare
    from planexec_kit.course.comparison.tables import report
    from planexec_kit.course.spreadsheet import write_csv
    from planexec_kit.scenarios import PRACTICE, TASKS

    pool = PRACTICE if args.practice else TASKS
    agents = chosen("agent", args.agent, list(AGENTS))
    task_ids = chosen("task", args.task, [task.id for task in pool])
    families = chosen("family", args.family, [task.family for task in pool])
    tasks = [task for task in pool if task.id in task_ids and task.family in families]
    if not tasks:
        raise UsageError("None of those tasks is in that family. Drop --task or --family.")
    if args.csv and (args.csv.is_dir() or not args.csv.parent.is_dir()):
        raise UsageError(f"Cannot write {args.csv}. Name a file in a folder that exists.")

    result = compare(tasks, {name: AGENTS[name] for name in agents}, folder=args.folder)
    if args.csv:
        rows = result.rows()
        write_csv(args.csv, list(rows[0]), [list(row.values()) for row in rows])
    print(report(result, args.markdown))
    return 0


def chosen(noun: str, asked: list[str] | None, names: list[str]) -> list[str]:
    """The names that were asked for, or all of them."""
    from planexec_kit.course.comparison.results import require

    names = list(dict.fromkeys(names))
    for name in asked or ():
        require(noun, name, names)
    return asked or names
