"""Lesson 06, on and off its path."""

import pytest
from learner import take

from planexec_kit.analysis.metrics import measure
from planexec_kit.views import trace

NO_REPLY = "has no reply to this request"
LOOP = "def next_move"


@pytest.fixture(scope="module")
def lesson():
    return take("06")


def test_a_loop_follows_tidy_replies_and_fails_on_sentences(lesson):
    assert "Answer: Hull" in lesson.output("chase = ")
    assert 'There is no depot in "Not here.' in lesson.output("def ask_driver")
    assert lesson.output(LOOP).endswith('my answer is: "It is here, on shelf 12."\n')


def test_only_react_finds_the_shelf(lesson):
    planned, reacted = lesson["parcel_plan"], lesson["parcel_react"]
    assert [measure(run.events).model_calls for run in (planned, reacted)] == [3, 4]
    assert "shelf 12" in reacted.answer
    assert (planned.status, measure(planned.events).replans) == ("done", 1)
    story = str(trace(planned))
    assert 'ask_driver("Driver")' in story
    assert 'ask_driver("Priya")' in story
    assert "shelf 12" not in story


def test_the_figures_of_the_claim(lesson):
    assert [row[:4] for row in lesson["rows"]] == [
        ["ReAct", "passes", 8, 6],
        ["The model's plan", "passes", 2, 6],
        ["Our plan", "passes", 0, 6],
    ]
    assert round(lesson["rows"][0][4] / lesson["rows"][1][4]) == 6
    assert "cost_per_night(900, 2)" in lesson.output("planned, reacted = ")
    assert not any(world.effects for _, world in lesson["attempts"].values())


def test_the_traces_answer_their_question(lesson):
    turns = str(trace(lesson["runs"]["Claim: ReAct"])).split("Replies as executor")[1:]
    assert [" checks " in turn for turn in turns] == [False] * 6 + [True, False]
    assert "submit_claim" in turns[6]
    assert lesson["reacted"].answer in lesson.output("runs = ")
    planning = str(trace(lesson["runs"]["Claim: The model's plan"])).partition("Takes up plan")[0]
    assert ".nights" in planning
    assert "900" not in planning


def test_the_hybrid_books_one_van_with_no_shelf(lesson):
    assert lesson["bookings"] == ["The lost parcel is at the Hull depot."]
    assert 'ask_depot("Hull")' not in lesson.output("outline = ")


@pytest.mark.parametrize(
    ("task", "advice"),
    [
        ({"steps": 1}, "No plan."),
        ({}, "Plan-and-execute. "),
        ({"moves_depend_on_results": True}, "Plan-and-execute, with a branch"),
        ({"moves_depend_on_results": True, "you_can_write_the_rule": False}, "The hybrid."),
        ({"outline_is_known": False}, "ReAct."),
        ({"outline_is_known": False, "rework_is_costly": True}, "The hybrid."),
    ],
)
def test_the_advice(lesson, task, advice):
    assert lesson["choose_pattern"](**task).startswith(advice)


def test_a_circle_runs_to_the_limit_and_the_recording_says_what_it_lacks():
    visit = take("06", {"It is here, on shelf 12.": "We sent it back to Derby."}, until="One claim")
    assert visit.output(LOOP).count("Action:") == 10
    assert visit.output(LOOP).endswith("Stopped at the limit, with no answer.\n")
    assert NO_REPLY in visit["parcel_react"].reason
    assert "shelf 12" not in visit.text


def test_a_tidy_trail_that_outlasts_the_loop_is_not_reported_as_found():
    visit = take("06", {'"Hull": "here"': '"Hull": "Derby"'}, until="Thought, action")
    assert "Answer: Not found in five rounds" in visit.output("chase = ")


def test_changed_goals_say_that_they_need_a_live_model():
    visit = take("06", {"each lead": "every lead", "parcel back": "box back", "-r17": "-r18"})
    assert visit.output("FIND = ").count(NO_REPLY) == 2
    for code in "attempts = ", "runs = ", "outline = ", "evidence_card(":
        assert NO_REPLY in visit.output(code).replace("&quot;", '"')
    assert visit["bookings"] == []


def test_renamed_steps_give_a_result_or_name_the_cause():
    edits = {"per_night = ": "nightly = ", "place = ": "spot = ", "    reply = ": "    said = "}
    visit = take("06", edits)
    assert '"reply"' in visit.output("chase = ")
    assert "Our plan did not finish" in visit.output("attempts = ")
    assert '"per_night"' in visit.output("attempts = ")
    assert '"place"' in visit.output("outline = ")
    assert visit["bookings"] == []
