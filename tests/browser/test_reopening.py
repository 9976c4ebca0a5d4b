"""What a learner sees before running a notebook, and after saving it and coming back."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import nbformat
import pytest
from jupyterlab_driver import opened
from nbformat.v4 import new_code_cell, new_notebook

REFRESH = Path(__file__).parents[2] / "scripts" / "refresh.py"
WIDGETS = """\
import ipywidgets
from planexec_kit.course.progress import progress
from planexec_kit.views.widgets import explorer

display(explorer(lambda n: f"Chosen: {n}", n=[1, 2]), progress(), ipywidgets.IntSlider())"""
WIDE = "first = read()\n" + "".join(f"s{n} = look_up_something_long(first)\n" for n in range(3))
BESIDE = f"""\
from planexec_kit.views import draw, side_by_side

side_by_side(draw({WIDE!r}), draw("a = f()"), "Some words")"""


@pytest.fixture
def new_window(browser, lab):
    """Opens each notebook in a page of its own, as on another day."""
    with ExitStack() as stack:
        yield lambda path: stack.enter_context(opened(browser, lab, path))


def test_a_prediction_unfolds_when_run_and_a_saved_widget_reopens_as_a_line(lab, new_window):
    from playwright.sync_api import expect

    prediction = new_code_cell("print(6 * 7, 'words ' * 60)")
    prediction.metadata.jupyter = {"outputs_hidden": True}
    cells = [prediction, new_code_cell(WIDGETS), new_code_cell(BESIDE)]
    nbformat.write(new_notebook(cells=cells), path := lab.course / "notebooks" / "saved.ipynb")
    subprocess.run([sys.executable, REFRESH, path], check=True)

    notebook = new_window("notebooks/saved.ipynb")
    expect(notebook.panel.locator(".jp-OutputPlaceholder")).to_be_visible()
    assert "42" not in notebook.panel.inner_text()

    notebook.run_all()
    printed = notebook.output_of("6 * 7").locator("pre")
    expect(printed).to_be_visible()
    expect(printed).to_contain_text("42")
    expect(printed).to_have_css("word-break", "normal")
    expect(notebook.panel).to_contain_text("Chosen: 1")
    picture = notebook.output_of("side_by_side").locator("img").first
    scale = "image => image.decode().then(() => image.width / image.naturalWidth)"
    assert picture.evaluate(scale) > 0.8

    notebook.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    notebook.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    reopened = new_window("notebooks/saved.ipynb")
    # Only a trusted notebook tries to draw a widget, and only one that was run and saved is that.
    assert reopened.page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(1).trusted")
    expect(reopened.output_of("explorer").locator(".jp-OutputArea-output")).to_have_text(
        [
            "Explorer (run this cell to use it)",
            "Run this cell to see your progress through the exercises.",
            "A widget (run this cell to use it)",
        ]
    )
    assert reopened.errors() == []
