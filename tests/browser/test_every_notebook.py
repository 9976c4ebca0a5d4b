"""Every notebook opens untrusted, runs, and survives each of its widgets being used."""

from pathlib import Path

import nbformat
import pytest
from jupyterlab_driver import Notebook

from planexec_kit.course.workspace import START_PAGE, course_notebooks

ROOT = Path(__file__).parents[2]
NOTEBOOKS = [path.relative_to(ROOT).as_posix() for path in course_notebooks(ROOT)]


def stored_outputs(path, folded_too=True):
    cells = nbformat.read(ROOT / path, as_version=4).cells
    if not folded_too:
        cells = [c for c in cells if not c.metadata.get("jupyter", {}).get("outputs_hidden")]
    return [output for cell in cells for output in cell.get("outputs", [])]


def pictures_in(output):
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"].count("<img ") + data["text/html"].count("<svg")
    return any(kind.startswith("image/") for kind in data)


@pytest.mark.parametrize("path", NOTEBOOKS)
def test_notebook_shows_runs_and_answers(open_notebook, path):
    outputs = stored_outputs(path)
    pictures = sum(map(pictures_in, stored_outputs(path, folded_too=False)))
    widgets = sum("widget" in output.get("metadata", {}) for output in outputs)

    notebook = open_notebook(path)
    assert notebook.pictures() >= pictures, "a stored picture is hidden until the notebook is run"
    assert notebook.errors() == []

    notebook.run_all()
    assert notebook.errors() == []
    assert notebook.panel.locator(".jp-OutputArea-output > .jupyter-widgets").count() >= widgets

    notebook.work_every_widget()
    assert notebook.errors() == []


def test_the_printed_address_opens_the_start_page_and_asks_nothing(browser, lab):
    with browser.new_context() as context:
        page = context.new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        Notebook(page).load(lab.address)
        assert page.evaluate("jupyterapp.shell.currentWidget.context.path") == START_PAGE
        assert page.get_by_text("Jupyter news").count() == 0
        assert [url for url in requests if "/lab/api/news" in url or "/api/update" in url] == []
