import pytest

from planexec_kit.cli import main
from planexec_kit.course import doctor
from planexec_kit.errors import ModelError
from planexec_kit.models.live import LiveModel
from planexec_kit.views import graphviz_engine


@pytest.fixture
def in_a_notebook(monkeypatch):
    monkeypatch.setattr(doctor, "_inside_a_kernel", lambda: True)


def problems():
    return {row.part: row.detail for row in doctor.checkup().findings if not row.works}


def test_a_healthy_machine_reads_the_same_everywhere(capsys):
    assert main(["doctor"]) == 0
    assert capsys.readouterr().out.splitlines()[:-1] == [
        "kernel    ok       A notebook's kernel starts and can import the kit.",
        "widgets   ok       ipywidgets and its JupyterLab extension are installed.",
        "diagrams  ok       Graphviz draws diagrams.",
        "model     ok       No live model is set, and none is needed: "
        "the lessons replay recordings.",
    ]


def test_it_says_whether_marking_is_confined(in_a_notebook, confinement, monkeypatch, capsys):
    assert main(["doctor"]) == 0
    assert "\nmarking   ok  " in capsys.readouterr().out
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert main(["doctor"]) == 0  # a learner has no need of it
    assert "cannot confine learners' code here: bubblewrap is not" in capsys.readouterr().out


def test_a_kernel_that_cannot_import_the_kit(tmp_path, monkeypatch):
    (tmp_path / "planexec_kit.py").write_text("raise ImportError('half gone')", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    [(part, detail)] = problems().items()
    assert part == "kernel"
    assert "ImportError: half gone. Install the kit again" in detail


def test_no_graphviz(in_a_notebook, monkeypatch, capsys):
    monkeypatch.setattr(graphviz_engine, "render_svg", lambda source: None)
    assert main(["doctor"]) == 1
    assert "diagrams  PROBLEM  Graphviz is missing" in capsys.readouterr().out


def test_no_widget_extension(in_a_notebook, monkeypatch):
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *parts: [])
    assert "jupyterlab_widgets" in problems()["widgets"]


def test_a_model_is_tried_and_its_complaint_stays_text(in_a_notebook, monkeypatch):
    def refuse(model):
        raise ModelError("No model <b>tiny</b> here.")

    monkeypatch.setenv("PLANEXEC_MODEL", "tiny")
    monkeypatch.setenv("PLANEXEC_BASE_URL", "http://model.invalid/v1")
    monkeypatch.setattr(LiveModel, "check", refuse)
    assert problems() == {"model": "No model <b>tiny</b> here."}
    assert "&lt;b&gt;tiny" in doctor.checkup()._repr_html_()

    monkeypatch.setattr(LiveModel, "check", lambda model: None)
    assert "The live model tiny answers" in repr(doctor.checkup())
