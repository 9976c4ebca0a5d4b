"""A task with a checking function, and `planexec compare` on a file. The model is scripted."""

import pytest

from planexec_kit.cli import main
from planexec_kit.errors import UsageError
from planexec_kit.scenarios import Shop, Task

FILE = """
from planexec_kit import rewoo, tool
from planexec_kit.models import ScriptedModel
from planexec_kit.scenarios import Task, World

class Notes(World):
    def __init__(self, faults=()):
        super().__init__(faults)
        self.notes, self.tools = [], [self.save]

    @tool(writes=True)
    def save(self, text: str) -> str:
        self.notes.append(text)
        return "saved"

def is_saved(world, answer):
    assert world.notes == ["long " * 50], "The note is missing."
    return "Saved" in answer

TASKS = [Task("note", "mine", Notes, "Save a note.", check=is_saved)]
AGENTS = {"rewoo": rewoo, "idle": lambda run: "Saved."}
MODEL = ScriptedModel({"Write the report": "Saved."}, f"x = save({'long ' * 50!r})")
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_file_s_tasks_and_agents_are_compared_and_resume(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(FILE)
    for _ in range(2):
        assert main(["compare", "mine.py", "--folder", "runs", "--csv", "runs.csv"]) == 0
        _, planned, idle = (tmp_path / "runs.csv").read_text().splitlines()
        assert ("The note is missing." in planned, "The note is missing." in idle) == (False, True)
    assert "1/1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = 1", "sets none of TASKS"),
        ("TASKS = [", "line 1"),
        ("\nTASKS = missing", "mine.py, line 2: NameError"),
        ("TASKS = ['a goal']", "Task"),
        ("AGENTS = [print]", "agent"),
        (FILE.replace("(world, answer)", "(world)"), "must take (world, answer)"),
        (FILE.replace("world.notes ==", "world.note =="), "line 17: AttributeError"),
    ],
)
def test_a_slip_in_the_file_is_one_line(tmp_path, capsys, text, said):
    (tmp_path / "mine.py").write_text(text)
    assert main(["compare", "mine.py"]) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert said in line


def test_a_check_is_one_more_goal_test():
    task = Task("t", "mine", Shop, "Go.", must_say=[8], check=lambda shop, answer: "!" in answer)
    assert [len(task.unmet(Shop(), answer)) for answer in ("8!", "8", "!", None)] == [0, 1, 1, 2]


def test_a_check_that_returns_nothing_passes_nobody():
    task = Task("t", "mine", Shop, "Go.", check=lambda shop, answer: None)
    with pytest.raises(UsageError, match="must return True or False"):
        task.unmet(Shop(), "Done.")
