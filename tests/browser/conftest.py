"""One JupyterLab and one Chromium for all the browser tests."""

import os
import shutil
from importlib.util import find_spec

import jupyterlab_driver
import pytest
import site_driver

from planexec_kit.cli import main
from planexec_kit.course.workspace import START_PAGE


@pytest.fixture(scope="session")
def browser():
    if find_spec("playwright") is None:
        _unavailable('needs Playwright: pip install -e ".[dev]"')
    if jupyterlab_driver.find_chromium() is None:
        _unavailable("needs Chromium or Chrome, on PATH or named by the CHROMIUM variable")
    with jupyterlab_driver.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    """`planexec lab` on a temporary copy of the course, which is at `lab.course`."""
    with jupyterlab_driver.planexec_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="session")
def lab_window(browser, lab):
    """One for all, since the page takes as long to start as a notebook does to run."""
    with jupyterlab_driver.opened(browser, lab, START_PAGE) as window:
        yield window


@pytest.fixture
def open_notebook(lab_window):
    """`open_notebook("notebooks/02_plans_as_data.ipynb")` is a jupyterlab_driver.Notebook."""
    yield lab_window.switch_to
    lab_window.close_all()


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory):
    """The browser edition's address. PLANEXEC_BROWSER_SITE may name one that is built already."""
    if find_spec("jupyterlite_core") is None:
        _unavailable('needs the site extra: pip install -e ".[dev]"')
    folder = tmp_path_factory.mktemp("www") / "course"
    if built := os.environ.get("PLANEXEC_BROWSER_SITE"):
        shutil.copytree(built, folder)
    else:
        assert main(["site", str(folder)]) == 0
    site_driver.make_drivable(folder)
    with site_driver.served(folder) as address:
        yield address


@pytest.fixture
def learner(browser, site):
    """A site_driver.Visit, in a new profile."""
    with site_driver.visit(browser, site) as window:
        yield window


def _unavailable(reason):
    if os.environ.get("PLANEXEC_BROWSER_REQUIRED"):
        pytest.fail(reason)
    pytest.skip(reason)
