"""The driver really works each kind of control, and notices what goes wrong."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

EVERY_CONTROL = """
import ipywidgets as w

used = set()
controls = [
    w.Dropdown(options="abc"), w.Select(options="abc"), w.IntSlider(), w.FloatSlider(),
    w.SelectionSlider(options="abc"), w.Checkbox(), w.RadioButtons(options="ab"),
    w.ToggleButton(), w.ToggleButtons(options="ab"), w.Text("a"), w.Textarea("a"), w.FloatText(1),
]
for control in controls:
    control.observe(lambda change: used.add(change.owner), "value")
button = w.Button(description="Divide")
button.on_click(lambda _: 1 / 0)
w.VBox([*controls[3:], button, w.Accordion([controls[0]]), w.Tab(controls[1:3], titles=("a", "b"))])
"""


def test_each_control_is_used_and_a_failing_callback_is_seen(lab, open_notebook):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    controls = new_notebook(cells=[new_code_cell(EVERY_CONTROL)], metadata=kernel)
    nbformat.write(controls, lab.course / "controls.ipynb")
    notebook = open_notebook("controls.ipynb")
    notebook.run_all()
    assert notebook.errors() == []

    notebook.work_every_widget()

    assert notebook.evaluate("[control for control in controls if control not in used]") == "[]"
    assert set(notebook.errors()) == {"ZeroDivisionError: division by zero"}
