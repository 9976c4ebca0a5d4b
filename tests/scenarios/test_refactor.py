import pytest

from planexec_kit import ToolError
from planexec_kit.scenarios.refactor import FILES, Refactor


def test_the_job_is_done_only_once_every_file_is_renamed_and_verified():
    code = Refactor()
    code.rename_in("model")
    with pytest.raises(ToolError, match="still in: repository, service, router, tests"):
        code.verify()
    for file in FILES:
        code.rename_in(file)
    assert code.left_to_do() == ["verify"]
    code.verify()
    assert code.left_to_do() == []
    assert Refactor().left_to_do() == [*FILES, "verify"]


def test_renaming_twice_changes_a_file_once():
    code = Refactor()
    code.rename_in("model")
    code.rename_in("Model.py")
    assert code.files["model"] == "class User: email: str"
    assert code.effects == ["renamed in model"]


def test_an_unknown_file_is_refused():
    with pytest.raises(ToolError, match='no file "views"'):
        Refactor().rename_in("views")
