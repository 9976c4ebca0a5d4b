"""What a learner sees when the kit, or their own model, raises."""

import subprocess
import sys

from planexec_kit import Run, react

CELL = """
from IPython.core.interactiveshell import InteractiveShell
InteractiveShell.instance().run_cell('from planexec_kit import *\\nplan = parse_plan("a = f(")')
"""


def test_a_notebook_shows_the_learners_line_and_the_message_alone():
    done = subprocess.run([sys.executable, "-c", CELL], capture_output=True, text=True, check=True)
    where, message = done.stdout.splitlines()
    assert where == 'At: plan = parse_plan("a = f(")'
    assert "Error: Line 1, `a = f(`: a bracket is never closed." in message


def test_a_slip_in_a_scripted_model_is_named():
    run = Run("Say it", [], lambda messages: {}["amont"]).go(react)
    assert "KeyError: 'amont'" in run.reason
