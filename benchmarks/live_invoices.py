"""A live model reminds the overdue among 400 invoices in SQLite: once whole, and once killed.

Set PLANEXEC_MODEL and PLANEXEC_BASE_URL, then: python benchmarks/live_invoices.py
"""

import multiprocessing
import os
import random
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planexec_kit import Run, plan_and_execute, tool
from planexec_kit.models import LiveModel

GOAL = "Send a reminder for every invoice that is overdue. Report how many were sent."
INVOICES = 400


@dataclass
class Invoice:
    invoice_id: str
    customer: str
    amount: float
    days_overdue: int


def query(folder: Path, sql: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(folder / "books.db")) as books, books:
        return books.execute(sql, values).fetchall()


def fill(folder: Path) -> None:
    dice = random.Random(0)
    query(folder, "create table invoices (id, customer, amount, days_overdue)")
    query(folder, "create table reminders (id)")
    for number in range(INVOICES):
        days = dice.randint(1, 90) if dice.random() < 0.25 else 0
        row = f"INV-{number}", f"customer{number}@example.com", dice.randint(20, 900), days
        query(folder, "insert into invoices values (?, ?, ?, ?)", *row)


def go(folder: Path, die_after: int | None = None) -> Run:
    @tool
    def list_invoices() -> list[Invoice]:
        """List all invoices."""
        return [Invoice(*row) for row in query(folder, "select * from invoices")]

    @tool(writes=True)
    def send_reminder(invoice_id: str) -> str:
        """Email a reminder about an invoice to its customer."""
        query(folder, "insert into reminders values (?)", invoice_id)
        return "sent"

    def watch(event: Any) -> None:
        if event["event"] == "result" and len(reminded(folder)) == die_after:
            os._exit(1)  # as a power cut would: nothing is closed or flushed

    tools, path = [list_invoices, send_reminder], folder / "run.jsonl"
    run = Run(GOAL, tools, LiveModel.from_env(), path, "allow", on_event=watch)
    return run.go(plan_and_execute)


def reminded(folder: Path) -> list[Any]:
    return query(folder, "select id from reminders")


def trial(is_killed: bool) -> str:
    with tempfile.TemporaryDirectory() as name:
        fill(folder := Path(name))
        overdue = query(folder, "select id from invoices where days_overdue > 0")
        title = "Whole"
        if is_killed:
            child = multiprocessing.Process(target=go, args=(folder, len(overdue) // 2))
            child.start()
            child.join()
            title = f"Exit code {child.exitcode} at {len(reminded(folder))} reminders, resumed"
        run, wanted, sent = go(folder), Counter(overdue), Counter(reminded(folder))
        calls = sum(event["event"] == "model" for event in run.events)
    figures = (len(overdue), (wanted - sent).total(), (sent - wanted).total(), calls)
    return f"| {title} | {run.status} | {' | '.join(map(str, figures))} |"


if __name__ == "__main__":
    if LiveModel.from_env() is None:
        sys.exit("This needs a live model. Set PLANEXEC_MODEL and PLANEXEC_BASE_URL.")
    print("| Run | Status | Overdue | Missed | Wrong or repeated | Model calls |")
    print("|---|---|---|---|---|---|")
    for killed in (False, True):
        print(trial(killed), flush=True)
