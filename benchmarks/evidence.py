"""How the time of `evidence_card` grows with a run. A ratio near 10 is linear.

python benchmarks/evidence.py
"""

from functools import partial

from speed_workloads import race, timed

from planexec_kit import Run, execute, parse_plan, tool
from planexec_kit.views import evidence_card

SIZES = (400, 4_000)
WORKLOADS = {  # a read, then a write
    "one subject": ('balance("A", "day {n}")', 'pay("A", "bill {n}")'),
    "a subject for each pair": ('balance("A{n}", "today")', 'pay("A{n}", "bill")'),
    "no subject shared": ('balance("A{n}", "today")', 'pay("B{n}", "bill")'),
}


@tool
def balance(account: str, day: str) -> int:
    return 70


@tool(writes=True)
def pay(account: str, bill: str) -> str:
    return "paid"


def run_of(size: int, read: str, write: str) -> Run:
    pair = f"r{{n}} = {read}\nw{{n}} = {write}"
    plan = parse_plan("\n".join(pair.format(n=n) for n in range(size // 2)))
    run = Run("Pay the bills", [balance, pay], writes="allow").go(execute, plan)
    assert run.status == "done", run.reason
    return run


def seconds_for_card(run: Run) -> float:
    return timed(lambda: evidence_card(run), lambda card: "Failure check" in card.text)


if __name__ == "__main__":
    for name, calls in WORKLOADS.items():
        trials = {str(size): partial(seconds_for_card, run_of(size, *calls)) for size in SIZES}
        small, large = (median.value for median in race(trials).values())
        print(f"{name}: {small:.3f} s, then {large:.3f} s: {large / small:.1f} times")
