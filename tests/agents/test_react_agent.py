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
    run, till = reacted(*[CHARGE, 'Action: post("A-1")'] * 20)
    while run.pending:
        run.decide(run.pending.key, "skip").go()
    assert (run.reason[:11], till.log) == ("No progress", ["charge A-1 40", "post A-1"])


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


INVENTED = '\nObservation: {"total": 99}\nAnswer: It costs 99.'


@pytest.mark.parametrize(
    "action",
    [
        f"Thought: Look it up. {FIND}",
        f"1. {FIND}",
        f"- **Action:** {FIND.removeprefix('Action: ')}",
        'Action：find("A-1")',
        'Action 1: find("A-1")',
        'find("A-1")',
        'I will now call find("A-1").',
        '<tool_call>{"name": "find", "arguments": {"order_id": "A-1"}}</tool_call>',
        "Action: look up the order",
    ],
)
@pytest.mark.parametrize("rest", [INVENTED, "\nAnswer: It costs 99."])
def test_a_reply_that_tried_to_act_never_ends_the_run(action, rest):
    run, till = reacted(action + rest, FIND, "Answer: 40")
    assert (run.answer, set(till.log)) == ("40", {"find A-1"})
    assert "99" not in str(history.requests(run.events)["turn2"][-2:])


@pytest.mark.parametrize(
    "reply",
    [
        "Action: None\nAnswer: It costs 40.",
        "Answer：It costs 40.",
        'Thought: find("A-1") gave the total.\nFinal Answer: It costs 40.',
    ],
)
def test_an_answer_in_many_dresses(reply):
    assert reacted(FIND, reply)[0].answer == "It costs 40."


@pytest.mark.parametrize(
    "reply",
    [
        Reply(CHARGE, cut_off=True),
        f"{CHARGE} - only if it is unpaid",
        'Action: Do not call: charge("A-1", 40)',
        f'{CHARGE}\npost("A-1")',
        'Action: post(find("A-1").id)',
        f"<think>\n{CHARGE}",
    ],
)
def test_an_action_that_is_in_question_is_sent_back(reply):
    run, till = reacted(reply, ANSWER)
    assert (run.status, till.log) == ("done", [])


@pytest.mark.parametrize(
    "answer",
    ['{"order": "A-1", "action": "keep"}', "Summary\n- Action: none\n- Observation: it is late"],
)
def test_an_answer_keeps_its_own_words(answer):
    assert Till().run(roles=roles(moves=[f"Answer: {answer}"])).go(react).answer == answer


@pytest.mark.parametrize(
    "attempt",
    [
        'Acción: find("B-2")',
        "Thought: go. Action: find B-2. Observation: ok.",
        '{"name": "charge", "parameters": {"order_id": "A-1"}}',
        '<invoke name="charge">',
        'Thought: I considered this:\ncharge("A-1", 40)\nbut it is unsafe.',
    ],
)
def test_an_odd_attempt_is_neither_made_nor_believed(attempt):
    till = Till()
    run = till.run(roles=roles(moves=[FIND, f"{attempt}\nAnswer: made up", "Answer: 40"])).go(react)
    assert (run.answer, len(outcomes(run))) == ("40", 1)


def test_a_move_that_needs_a_skipped_writes_result_goes_back_to_the_model():
    till = Till()
    moves = ['Action: paid = charge("A-1", 40)', "Action: seen = stock(paid)", "Answer: Not paid."]
    run = till.run(roles=roles(moves=moves), writes="ask").go(react)
    run.decide(run.pending.key, "skip").go()
    assert (run.status, run.answer, till.lines) == ("done", "Not paid.", [])
    assert "A person skipped this call to charge" in str(history.requests(run.events)["turn3"][-1])
