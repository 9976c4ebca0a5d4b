"""Plans that would never end, or would fill the memory, stop with a reason."""

import subprocess
import sys

import pytest

RUN = """
import resource, sys
from planexec_kit import Run, execute, parse_plan, tool
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

@tool
def numbers() -> list[int]:
    return list(range(2000))

@tool
def echo(value: object) -> int:
    return 1

run = Run("g", [numbers, echo]).go(execute, parse_plan("ns = numbers()\\n" + sys.argv[1]))
print(run.status, run.reason)
"""
GROWING = {
    "for a in ns:\n for b in ns:\n  for c in ns:\n   pass": "operations",
    "x = [[a for a in ns if a in ns] for b in ns]": "operations",
    "xs = [1]\nfor x in xs:\n xs.append(x)": "past the limit",
    "for a in ns * 400:\n echo(a)": "100,000 tool calls",
    't = "ab"\nfor a in ns:\n t += t': "A text grows",
    't = "ab"\nfor a in ns:\n t = f"{t}{t}"': "A text grows",
    't = "ab" * 99999999999': "A text grows",
    "n = 7\nfor a in ns:\n n = n * n": "A number grows",
    "n = 7.0\nfor a in ns:\n n = n * n": "A number grows",
    "n = round(5, -99999999999)": "A number grows",
    "xs = [1]\nfor a in ns:\n xs = xs + xs": "A list grows",
    'ts = []\nfor a in ns:\n ts.append("x" * 9000000)': "What the plan holds",
    "x = [1]\nfor a in ns[:40]:\n x = [x, x]\necho(x)": "past the limit",
    'x = [1]\nfor a in ns[:40]:\n x = [x, x]\nt = f"{x}"': "past the limit",
    "x = [1]\nfor a in ns[:40]:\n x = [x, x]": "past the limit",
    "x = []\nx.append(x)\nreport(x)": "nested",
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory with RLIMIT_AS")
@pytest.mark.parametrize("text", GROWING)
def test_it_stops_with_a_reason_within_a_gigabyte(text):
    command = [sys.executable, "-c", RUN, text]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    assert done.stdout.startswith("stopped At `"), done.stdout + done.stderr[-500:]
    assert GROWING[text] in done.stdout
