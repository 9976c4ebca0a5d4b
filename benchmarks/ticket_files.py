"""How the time and memory of `planexec report` grow with the rows, in each format.

Run: python benchmarks/ticket_files.py   (Linux or macOS)
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HEADER = ["id", "subject", "status", "category"]
FORMATS = ("csv", "json", "jsonl", "xlsx")


def tickets(count: int) -> Iterator[list[str]]:
    for n in range(count):
        yield [str(n), f"Order {n} came late, and the box was open", "open", f"intent {n % 77}"]


def write(path: Path, count: int) -> None:
    """Write row by row: a child's peak memory starts from its parent's."""
    if path.suffix == ".xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(HEADER)
        for row in tickets(count):
            sheet.append(row)
        book.save(path)
        return
    records = (json.dumps(dict(zip(HEADER, row, strict=True))) for row in tickets(count))
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerow(HEADER)
            csv.writer(file).writerows(tickets(count))
        elif path.suffix == ".jsonl":
            file.writelines(f"{record}\n" for record in records)
        else:
            file.writelines(("," if n else "[") + record for n, record in enumerate(records))
            file.write("]")


def measure(path: Path, count: int) -> tuple[float, float]:
    """The whole command's processor seconds and peak megabytes, with its total checked."""
    command = [sys.executable, "-m", "planexec_kit", "report", str(path), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        if json.load(child.stdout)["total"] != count:
            raise SystemExit(f"{path.name}: the report's total is wrong.")
        usage = os.wait4(child.pid, 0)[2]
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="run after a quarter as many")
    rows = parser.parse_args().rows
    print(f"| Format | {rows // 4:,} rows | {rows:,} rows | Time | Memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in FORMATS:
            path, results = Path(folder, f"tickets.{suffix}"), []
            for count in (rows // 4, rows):
                write(path, count)
                results.append(measure(path, count))
            sizes = [f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in results]
            ratios = [f"{large / small:.1f}x" for small, large in zip(*results, strict=True)]
            print("|", " | ".join([suffix, *sizes, *ratios]), "|", flush=True)


if __name__ == "__main__":
    main()
