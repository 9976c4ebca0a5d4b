"""An agent that one can talk to. Every model here is scripted."""

import pytest

from planexec_kit import Run, plan_and_execute, react, tool


@tool
def orders(name: str) -> list[str]:
    return [f"{name}-1", f"{name}-2"]


def saying(*texts):
    def model(messages):
        model.told.append("\n".join(message["content"] for message in messages))
        return texts[len(model.told) - 1]

    model.told = []
    return model


def test_a_follow_up_sees_the_earlier_goal_its_results_and_its_answer():
    model = saying('found = orders("Sam Lee")', "His first has shipped.", "DONE", "It is late.")
    run = Run("Where is Sam Lee's order?", [orders], model).go(plan_and_execute)
    assert run.change_goal("And his other order?").go().answer == "It is late."
    for told in model.told[2:]:
        assert all(each in told for each in ("Where is Sam", "Sam Lee-2", "first has shipped"))


@pytest.mark.parametrize(
    ("agent", "rest"),
    [
        (plan_and_execute, ['found = orders("Sam Lee")', "Two."]),
        (react, ['Action: found = orders("Sam Lee")', "Answer: Two."]),
    ],
)
def test_a_models_question_reaches_the_person(agent, rest, tmp_path):
    model, path = saying("Which Sam do you mean?", *rest), tmp_path / "run.jsonl"
    run = Run("Count Sam's orders", [orders], model, path).go(agent)
    assert (run.pending.kind, run.pending.question) == ("fact", "Which Sam do you mean?")
    run = Run.open(path, [orders], model=model).decide(run.pending.key, "Sam Lee").go()
    assert (run.answer, run.go().answer, len(model.told)) == ("Two.", "Two.", 3)
    assert "The user answers: Sam Lee" in model.told[1]


def test_a_plan_that_ends_in_a_question_mark_is_a_plan():
    model = saying('orders("Sam")  # Which has he?', "Two.")
    assert Run("Count", [orders], model).go(plan_and_execute).status == "done"
