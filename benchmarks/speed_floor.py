"""The workloads in bare Python: no checks, no types and no way to resume."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from speed_workloads import BRANCHES, FAN_SECONDS, FAN_STEPS, nap, result_of, timed

READY = "from pydantic import TypeAdapter; TypeAdapter(int)"  # both contestants stand on it

sync = getattr(os, "fdatasync", os.fsync)


def chain(length: int) -> float:
    return timed(lambda: list(map(result_of, range(length))), lambda done: len(done) == length)


def synced_chain(length: int, path: Path) -> float:
    def append_each() -> None:
        with path.open("ab", buffering=0) as file:
            for number in range(length):
                file.write(f"{json.dumps(result_of(number))}\n".encode())
                sync(file.fileno())

    return timed(append_each, lambda _: path.read_bytes().count(b"\n") == length)


def on_threads(branches: list[tuple[float, ...]]) -> float:
    def run_all() -> list[float]:
        with ThreadPoolExecutor(len(branches)) as pool:
            return list(pool.map(lambda naps: sum(map(nap, naps)), branches))

    return timed(run_all, lambda done: len(done) == len(branches))


def uneven() -> float:
    return on_threads(list(BRANCHES.values()))


def fan() -> float:
    return on_threads([(FAN_SECONDS,)] * FAN_STEPS)
