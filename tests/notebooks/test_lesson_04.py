"""Lesson 04, on its path and off it."""

import inspect
import json

import pytest
from learner import take

import planexec_kit.models
from planexec_kit import Reply
from planexec_kit.models import LiveModel, ScriptedModel
from planexec_kit.scenarios.facts import states

BY_HAND = "The library's agent"  # the heading that ends the learner's own agent
NOT_RECORDED = "has no reply to this request"


@pytest.fixture(scope="module")
def lesson():
    return take("04")


def with_model(monkeypatch, model):
    monkeypatch.setattr(planexec_kit.models, "get_model", lambda name: model)
    return take("04", until=BY_HAND)


def test_the_agent_is_about_sixty_lines(lesson):
    parts = ["ask", "prompt", "read", "with_feedback", "write_plan", "carry_out", "write_answer"]
    written = [inspect.getsource(lesson[part]) for part in [*parts, "agent"]]
    written += [lesson[n] for n in ("INSTRUCTIONS", "EXAMPLE_REQUEST", "EXAMPLE_REPLY", "WRITER")]
    assert 55 <= sum(bool(line) for text in written for line in text.splitlines()) <= 70


def test_both_agents_find_the_worked_figures_and_the_bare_model_does_not(lesson):
    figures = 980, 1200, 450, 500
    assert not states(lesson.output("question = "), 980)
    for answer in lesson.output("WRITER = "), lesson["library_run"].answer:
        assert all(states(answer, figure) for figure in figures)
    assert states(lesson.output("def agent").splitlines()[-1], 1350)
    assert NOT_RECORDED not in lesson.text


def test_the_spoiled_draft_is_sent_back_and_mended(lesson):
    assert (lesson["problems"], len(lesson["faults"])) == ([], 1)
    assert 'Step "flight_cost_per_night" gives a result that no step uses' in lesson.text
    mended = lesson.output("def with_feedback")
    assert "claim.nights" in mended
    assert lesson["read"](mended)[1] == []


def test_a_repaired_plan_adds_the_flight_to_the_hotel(lesson):
    first, second = lesson.output("What did the hotel").split("DRAFT 2")
    assert "Pass one field of it: hotel_limit.limit" in first
    assert "claim.flight_cost + claim.hotel_total" in second
    assert "PROBLEMS: none" in second
    assert states(second.splitlines()[-1], 1095)


def test_the_request_on_the_page_is_the_one_that_a_live_model_sends(lesson, monkeypatch):
    sent = []

    def post(self, request, client):
        sent.append(request)
        return 200, json.dumps({"choices": [{"message": {"content": "Hello."}}]})

    monkeypatch.setattr(LiveModel, "_post", post)
    monkeypatch.setattr(LiveModel, "_client", None)
    assert LiveModel("smollm3")(lesson["question"]).final == "Hello."
    assert lesson["body"].items() <= sent[0].items()
    assert set(sent[0]) - set(lesson["body"]) == {"seed", "max_tokens"}


def test_a_tool_that_was_not_handed_over_cannot_be_called():
    edit = {'".nights", ".days"': '"read_claim", "submit_claim"'}
    said = take("04", edit, until="6. Execute").output("spoiled = ")
    assert '"submit_claim", which is not a tool' in said


def test_another_claim_was_never_recorded():
    said = take("04", {"claim R-18": "claim R-19"}, until=BY_HAND).output("def agent")
    assert said.startswith("No reply.")
    assert said.endswith("nothing ran.\n")


def test_a_changed_goal_says_how_to_go_live_and_claims_nothing():
    visit = take("04", {"claim R-17": "claim R-18"}, until="A gallery")
    for cell in "question = ", "INSTRUCTIONS = ", "def write_plan", "library_run = ":
        assert "PLANEXEC_MODEL" in visit.output(cell)
    assert "980" not in visit.text
    assert "None" not in visit.text


def test_a_step_that_fails_is_the_answer(monkeypatch):
    visit = with_model(monkeypatch, ScriptedModel({}, 'claim = read_claim("R-19")'))
    assert visit.output("WRITER = ").startswith('No answer. Step "claim" failed: There is no claim')


def test_a_model_that_never_mends_its_plan_is_asked_three_times(monkeypatch):
    visit = with_model(monkeypatch, ScriptedModel({}, 'paid = submit_claim("R-17")'))
    assert visit.output("def write_plan").count("which is not a tool") == 3
    assert visit["run"] is None


def test_with_no_last_reply_the_results_are_shown(monkeypatch):
    def model(messages):
        return Reply("" if "Results:" in messages[-1]["content"] else 'c = read_claim("R-17")')

    assert "flight_cost=980" in with_model(monkeypatch, model).output("WRITER = ")


def test_the_gallery_shows_what_the_prose_says(lesson):
    assert [row["Goal test"] for row in lesson["rows"]] == ["Passes"] * 5
    story = str(lesson["story"]("claim-r17-no-date"))
    assert story.count('Step "verdict" uses "hotel_limit"') == 2
    assert story.count("[failed] Nobody could answer") == 2
    assert "[stopped] Reached the limit on replans." in story
    assert "the hotel check cannot be completed" in story
    story = str(lesson["story"]("faq-down"))
    assert "Takes up plan 2" in story
    assert "assigned T-103 to Analytics" in story


@pytest.mark.parametrize("cell", ["def review", "our_steps = "])
def test_the_models_plan_and_ours_both_close_the_ticket(lesson, cell):
    assert lesson.output(cell).startswith("Really done: closed T-103\n")
    assert lesson.output(cell).endswith("Goal test: passes\n")


@pytest.mark.parametrize(
    ("old", "new", "done", "why"),
    [
        ("review(our_steps)", 'review("reject")', "nothing", "A person rejected the plan."),
        ("= close_ticket", "= clos_ticket", "nothing", 'Did you mean "close_ticket"?'),
        ("receipt = ", "closed = ", "closed T-103", NOT_RECORDED),
    ],
)
def test_a_review_says_what_was_done_and_why(lesson, old, new, done, why):
    source = next(source for source, _ in lesson.shown if "our_steps = " in source)
    lesson.run(source.replace(old, new))
    said = lesson.shown[-1][1]
    assert said.startswith(f"Really done: {done}\n")
    assert why in said
    assert "does not say" not in said
    lesson.run(source)
    assert lesson.shown[-1][1].endswith("Goal test: passes\n")
