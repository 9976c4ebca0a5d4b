"""On generated programs, the kit makes the writes that Python makes, in the same order."""

import random
import time
from contextlib import suppress
from dataclasses import dataclass

import pytest

from planexec_kit import Run, check_plan, execute, parse_plan, tool


@dataclass
class Row:
    id: int
    tags: list[int]


def world(slow):
    """Reads see every write before them, so a read that runs too early or too late shows."""
    writes = []

    @tool
    def read(n: int) -> int:
        time.sleep(n % 3 / 2000 if slow else 0)
        return (n * 7 + len(writes)) % 11

    @tool
    def rows(n: int) -> list[Row]:
        return [Row((n + k + len(writes)) % 5, [k, n % 4][: k + 1]) for k in range(n % 4)]

    @tool(writes=True)
    def write(value: object) -> int:
        writes.append(repr(value))
        return len(writes)

    return [read, rows, write], writes


class Writer:
    """Writes a program in which every name is set and every type fits."""

    def __init__(self, seed):
        self.random, self.records = random.Random(seed), []

    def pick(self, depth, leaves, *others):
        choice = self.random.choice(leaves if depth > 2 else [*leaves, *others])
        parts = {"N": self.number, "L": self.numbers, "T": self.test}
        return "".join(parts[c](depth + 1) if c in parts else c for c in choice)

    def number(self, depth=0):
        leaves = ["a", "b", str(self.random.randint(-2, 9)), *(f"{r}.id" for r in self.records)]
        return self.pick(
            depth,
            leaves,
            *(
                "read(N)",
                "read(N)",
                "write(N)",
                "(N + N)",
                "N - N * N",
                "-(N)",
                "N % 7",
                "N // (N)",
            ),
            *("len(L)", "sum(L)", "max(L + [N])", "min(N, N)", "round(N / 3)", "(L + [1])[-1]"),
            *("(N if T else N)", "(N or N)", "(N and N)", "sum(v for v in L if v > 1)"),
            *("max(L + [1], key=lambda v: v % 3)", "min((L + [1])[:3], key=lambda a: N)"),
        )

    def numbers(self, depth=0):
        return self.pick(
            depth,
            ["xs", "ys", "[1, 2]", *(f"{record}.tags" for record in self.records)],
            *("[N, N]", "(L)[1:]", "(L)[:2]", "sorted(L)", "sorted(L, reverse=1)", "(L + L)"),
            *("[v + N for v in L]", "[a for a in (L)[:3] if T]", "[r.id for r in rows(N)]"),
            *("sorted(L, key=lambda v: v % 2, reverse=1)", "sorted((L)[:3], key=lambda b: N)"),
        )

    def test(self, depth=0):
        return self.pick(
            depth,
            ["a > b", "xs", "0 < a <= 5"],
            *("N < N", "N == N", "N in L", "N not in L", "not T", "(T and T)", "(T or T)", "N"),
        )

    def block(self, depth):
        count = self.random.randint(1, 3 if depth else 6)
        return [
            ("    " if depth else "") + line for _ in range(count) for line in self.lines(depth)
        ]

    def lines(self, depth):
        kind = self.random.choice(["line"] * 4 + (["if", "if", "for", "rows"] if depth < 3 else []))
        if kind == "if":
            heads = [f"if {self.test()}:", f"elif {self.test()}:", "else:"]
            arms = heads[:1] + [head for head in heads[1:] if self.random.random() < 0.4]
            return [line for head in arms for line in (head, *self.block(depth + 1))]
        if kind == "for":
            return [f"for b in ({self.numbers()})[:3]:", *self.block(depth + 1)]
        if kind == "rows":
            head = f"for row{depth} in rows({self.number()}):"
            self.records.append(f"row{depth}")
            body = self.block(depth + 1)
            self.records.pop()
            return [head, *body]
        simple = ["a = N", "b = read(N)", "a += N", "xs.append(N)", "ys = L", "ys += [N]", "pass"]
        return [self.pick(0, [*simple, "write(N)", "write(L)", 'write(f"{a * 1.5:.1f}: {xs}")'])]

    def program(self):
        start = ["a = read(1)", "b = 2", "xs = []", "ys = [3]"]
        return "\n".join([*start, *self.block(0), "if a > -99:", "    write([a, b, xs, ys])"])


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_the_writes_are_pythons(first_seed):
    compared = 0
    for seed in range(first_seed, first_seed + 100):
        text = Writer(seed).program()
        tools, expected = world(slow=False)
        finished = False
        with suppress(ZeroDivisionError):
            exec(text, {each.name: each.function for each in tools})
            finished = True
        plan = parse_plan(text)
        assert parse_plan(str(plan)) == plan, text
        assert not [problem for problem in check_plan(plan, tools) if problem.blocking], text
        for workers in (1, 4):
            tools, made = world(slow=workers > 1)
            run = Run("g", tools, writes="allow").go(execute, plan, workers=workers)
            assert (made, run.status) == (expected, "done" if finished else "failed"), text
        compared += len(expected)
    assert compared > 300
