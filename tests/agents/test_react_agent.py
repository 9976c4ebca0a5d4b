import pytest
from till import ANSWER, CHARGE, FIND, Till, outcomes, roles

from planexec_kit import Reply, react
from planexec_kit.analysis import history
from planexec_kit.analysis.metrics import measure


def reacted(*moves):
    till = Till()
    return till.run(roles=roles(moves=moves)).go(react), till


@pytest.mark.parametrize("move", [FIND, CHARGE, "Action: teleport()", "", "Hmm."])
def test_a_loop_stops_with_a_partial_answer(move):
    run, till = reacted(move)
    assert (run.status, run.reason[:11]) == ("stopped", "No progress")
    assert run.answer is not None
    assert measure(run.events).model_calls <= 5
    assert till.count("charge") <= 1


def test_going_to_and_fro_is_a_loop():
    run, _ = reacted(*[CHARGE, 'Action: post("A-1")'] * 20)
    assert run.reason.startswith("No progress")


@pytest.mark.parametrize(
    "mistake",
    [
        "Action: teleport()",
        "Action: find()",
        "Action: find(x.id)",
        "",
        Reply("Answer: It", cut_off=True),
    ],
)
def test_the_models_mistakes_go_back_to_it(mistake):
    run, till = reacted(mistake, FIND, ANSWER)
    assert "Observation: FAILED" in history.requests(run.events)["turn2"][-1]["content"]
    assert (run.status, till.log) == ("done", ["find A-1"])


def test_an_observation_that_the_model_made_up_is_ignored():
    run, _ = reacted(f"{FIND}\nObservation: 99\nAnswer: 99", "Answer: 40")
    assert (run.answer, list(outcomes(run).values())) == ("40", ["ok"])
