"""What nbval cannot see in lessons 08 to 12: that their figures and "Try it" answers are true."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from planexec_kit import KitError
from planexec_kit.course.workspace import course_notebooks

ROOT = Path(__file__).parents[2]


def code_of(lesson, until, old="", new=""):
    """A lesson's code up to a heading, with one edit."""
    (path,) = (path for path in course_notebooks(ROOT) if path.name.startswith(lesson))
    cells = nbformat.read(path, as_version=4).cells
    end = next(place for place, cell in enumerate(cells) if f"## {until}" in cell.source)
    code = "\n".join(cell.source for cell in cells[:end] if cell.cell_type == "code")
    assert old in code
    return code.replace(old, new, 1)


def try_it(*args):
    variables = {"display": repr}  # A kernel provides it
    exec(code_of(*args).replace("time.sleep(0.25)", "pass"), variables)
    return variables


def test_the_usual_sum_under_each_assumption():
    usual_sum = try_it("08", "ReAct resumes too")["usual_sum"]

    def totals(**assumptions):
        return [int(row.split()[-1]) for row in str(usual_sum(**assumptions)).splitlines()[1:]]

    fair = {"whole_pass": False, "react_resumes": True}
    assert totals() == [10, 24]
    assert totals(whole_pass=False) == [8, 20]
    assert totals(**fair) == [8, 14]
    assert totals(**fair, react_calls_a_step=1) == [8, 7]
    assert totals(**fair, react_calls_a_step=1, plan_calls_a_step=0) == [1, 7]


def test_a_kill_after_the_payment_does_not_pay_again(capsys):
    try_it("08", "A write in doubt", 'kill_in="add_up"', 'kill_in="draft_slip"')
    second_process = capsys.readouterr().out.rpartition("A new process starts.")[2]
    assert second_process.split() == ["draft_slip:", "P-1", "The", "run", "is", "done"]


def test_rejecting_the_refund_pays_nothing():
    lesson = try_it("09", "Plan mode")
    run = lesson["waiting"].decide("approve:1/refund", "reject").go()
    assert (run.status, lesson["bens_shop"].effects) == ("failed", [])


def test_a_write_that_is_not_idempotent_cannot_have_retries():
    with pytest.raises(KitError, match="a retry could do it twice"):
        try_it("09", "A timeout is not a pass", "idempotent=True, ", "")


@pytest.mark.parametrize(("attention", "left"), [(10, ["verify"]), (11, [])])
def test_the_bare_loop_needs_eleven_messages(attention, left):
    lesson = try_it("10", "Write it down", "ATTENTION = 5", f"ATTENTION = {attention}")
    assert lesson["code"].left_to_do() == left


def test_the_list_costs_fourteen_calls_and_can_be_ticked_without_work():
    lesson = try_it("10", "What a real model did", "write_list(ITEMS, 0)}", "write_list(ITEMS, 6)}")
    assert sum(event["event"] == "model" for event in lesson["run"].events) == 14
    code = lesson["Refactor"]()
    run = lesson["Run"](lesson["GOAL"], code.tools, lesson["hasty"]).go(lesson["todo_agent"])
    assert (run.status, code.effects) == ("done", [])


def test_the_trip_is_priced_the_same_on_dask(tmp_path):
    pytest.importorskip("distributed")
    code = code_of("11", "Check yourself", "USE_DASK = False", "USE_DASK = True")
    # As in a notebook, the tools are in a __main__ that the workers cannot import.
    command = [sys.executable, "-c", code.replace("time.sleep(", "float(")]
    done = subprocess.run(
        command, check=False, cwd=tmp_path, capture_output=True, text=True, timeout=180
    )
    assert done.stdout.endswith("done with the same results: True\n"), done.stderr


@pytest.mark.parametrize("verb", ["refunded", "not refunded"])
def test_thanks_are_enough_for_the_scripted_reviewer(verb):
    review = try_it("12", "What a real reviewer did")["review"]
    run = review(f"Thank you. We have {verb} 35 for your kettle, reference RF-8099.")
    assert run.status == "done"
