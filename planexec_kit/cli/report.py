"""`planexec report`: the weekly report, by plan-and-execute, on the user's own tickets."""

import argparse
import gc
import json

from planexec_kit.errors import KitError

SHOWN_INTENTS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a CSV, TSV, JSON, JSON Lines or xlsx export")
    parser.add_argument("--column", metavar="NAME", help="the column that holds the intent")
    parser.add_argument("--sheet", metavar="NAME", help="the workbook's sheet of tickets")
    parser.add_argument("--encoding", metavar="NAME", help="the text's encoding, such as cp1250")
    parser.add_argument("--json", action="store_true", help="print the figures and report as JSON")


def main(args: argparse.Namespace) -> int:
    from planexec_kit import Run, execute, parse_plan
    from planexec_kit.analysis import history
    from planexec_kit.scenarios.weekly_report import GOAL, PLAN, Counts, report_tools

    tools = report_tools(args.file, args.column, sheet=args.sheet, encoding=args.encoding)
    gc.disable()  # Tickets form no cycles, and searching them for some takes a third of the time.
    try:
        run = Run(GOAL, tools).go(execute, parse_plan(PLAN))
    finally:
        gc.enable()
    if run.status != "done":
        raise KitError(run.reason.split("KitError: ", 1)[-1])  # The cause, without the step.
    # As stored: `run.context` would build every ticket again.
    context = {step: result["value"] for step, result in history.results(run.events).items()}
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


def _ranking(by_intent: dict[str, int]) -> list[str]:
    """The commonest intents, a line each, after a blank line."""
    shown = list(by_intent.items())[:SHOWN_INTENTS]
    lines = [f"{count:>9,}  {intent[:60]}" for intent, count in shown]
    if rest := len(by_intent) - len(shown):
        lines.append(f"{'':>9}  and {rest:,} more (--json lists them all)")
    return ["", *lines] if lines else []
