"""`planexec report`: the weekly report, by plan-and-execute, on the user's own tickets."""

import argparse
import gc
import json
import logging
import sys

from planexec_kit import Run, execute, parse_plan
from planexec_kit.errors import KitError
from planexec_kit.runtime.events import results
from planexec_kit.scenarios.weekly_report import GOAL, PLAN, Counts, report_tools
from planexec_kit.tickets.labels import short_labels
from planexec_kit.tickets.options import with_flags

SHOWN_INTENTS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a CSV, TSV, JSON, JSON Lines or xlsx export")
    parser.add_argument("--column", metavar="NAME", help="the column that holds the intent")
    parser.add_argument("--sheet", metavar="NAME", help="the workbook's sheet of tickets")
    parser.add_argument("--encoding", metavar="NAME", help="the text's encoding, such as cp1250")
    parser.add_argument(
        "--split-on", metavar="TEXT", help='what separates labels in one cell, such as " "'
    )
    parser.add_argument("--json", action="store_true", help="print the figures and report as JSON")


def main(args: argparse.Namespace) -> int:
    tools = report_tools(
        args.file, args.column, sheet=args.sheet, encoding=args.encoding, split_on=args.split_on
    )
    reader_log, notes = logging.getLogger("planexec_kit.tickets"), _Notes()
    reader_log.addHandler(notes)
    gc.disable()  # Tickets form no cycles, and searching them for some takes a third of the time.
    try:
        run = Run(GOAL, tools).go(execute, parse_plan(PLAN))
    finally:
        gc.enable()
        reader_log.removeHandler(notes)
    if run.status != "done":
        cause = run.reason.split("KitError: ", 1)[-1]  # Without the step.
        raise KitError(with_flags(cause))
    # As stored: `run.context` would build every ticket again.
    context = {step: result["value"] for step, result in results(run.events).items()}
    counts = Counts.model_validate(context["counts"])
    if args.json:
        result = {
            "total": counts.total,
            "counts": counts.by_intent,
            "without_intent": counts.without_intent,
            "top": context["top"],
            "report": context["report"],
        }
        print(json.dumps(result, indent=2))
    else:
        print(context["report"], *_ranking(counts.by_intent), sep="\n")
    return 0


class _Notes(logging.Handler):
    """Prints the reader's warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        print("planexec:", with_flags(record.getMessage()), file=sys.stderr)


def _ranking(by_intent: dict[str, int]) -> list[str]:
    """The commonest intents, a line each, after a blank line."""
    shown = short_labels(list(by_intent))[:SHOWN_INTENTS]
    counts = by_intent.values()
    lines = [f"{count:>9,}  {label}" for count, label in zip(counts, shown, strict=False)]
    if rest := len(by_intent) - len(shown):
        lines.append(f"{'':>9}  and {rest:,} more (--json lists them all)")
    return ["", *lines] if lines else []
