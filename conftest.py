"""What every test and every notebook under nbval can rely on."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent

# The browser tests take minutes, so they run only when named: `pytest tests/browser`.
collect_ignore = ["tests/browser"]
collect_ignore_glob = ["*.fresh.ipynb", "*.fresh-*.ipynb"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Kernels inherit this environment, so no test or lesson can reach a real model by accident.
    for name in list(os.environ):
        if name.startswith(("PLANEXEC_", "OPENAI_")) and not name.startswith("PLANEXEC_BROWSER_"):
            del os.environ[name]
    # nbval would look for a relative path in the current folder, wherever that is.
    config.option.nbval_sanitize_with = str(ROOT / "tests" / "nbval_sanitise.cfg")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and hard cases that may lie beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the data in ../shared, which is not part of this repository")
    return folder


@pytest.fixture(scope="session")
def why_unconfined():
    from planexec_kit.course.grading.supervisor import why_unconfined

    return why_unconfined()


@pytest.fixture(scope="session")
def grade_flags(why_unconfined):
    """What `planexec grade` needs in order to run on this machine."""
    return ["--unconfined"] if why_unconfined else []


@pytest.fixture(scope="session")
def confinement(why_unconfined):
    if why_unconfined:
        pytest.skip(f"learners' code cannot be confined here: {why_unconfined}")
