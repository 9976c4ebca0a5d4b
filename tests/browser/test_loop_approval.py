"""Approving one round's write, and then the rest, in real JupyterLab."""

import nbformat

from planexec_kit.views.widgets.decisions import DOUBLE_CLICK_SECONDS

CELL = '''\
from planexec_kit import Run, execute, parse_plan, tool
from planexec_kit.views.widgets import decision_panel

reminded = []


@tool
def late_customers() -> list[str]:
    return ["ann", "bo", "cy", "di"]


@tool(writes=True)
def remind(name: str) -> None:
    reminded.append(name)


plan = parse_plan("""
late = late_customers()
for name in late:
    remind(name)
""")
run = Run("Remind the late", [late_customers, remind]).go(execute, plan)
decision_panel(run)'''


def test_one_round_is_approved_and_then_the_rest(lab, open_notebook):
    from playwright.sync_api import expect

    made = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(made, lab.course / "loop.ipynb")
    notebook = open_notebook("loop.ipynb")
    notebook.run_all()
    panel = notebook.output_of("import decision_panel")
    expect(panel).to_contain_text("late = late_customers()")
    assert notebook.evaluate("reminded") == "[]"

    notebook.click("Approve", panel)
    assert notebook.evaluate("reminded") == "['ann']"
    notebook.page.wait_for_timeout(1000 * DOUBLE_CLICK_SECONDS)  # or the two clicks count as one
    notebook.click("later rounds", panel)
    assert notebook.evaluate("run.status, reminded") == "('done', ['ann', 'bo', 'cy', 'di'])"
    assert notebook.errors() == []
