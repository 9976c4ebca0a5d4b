"""Lesson 07's figures and "Try it" answers are those of the stored runs."""

import re

import pytest
from learner import ROOT, cells, prose, take


@pytest.fixture(scope="module")
def lesson():
    return take("07")


def ran_again(lesson, old, new):
    """What a cell shows after an edit."""
    source = next(c.source for c in cells("07") if c.cell_type == "code" and old in c.source)
    lesson.run(source.replace(old, new))
    return lesson.shown[-1][1]


def counts(result, agent, family=None):
    trials = result.select(agent, family)
    return sum(t.completed for t in trials), sum(bool(t.wrong_writes) for t in trials)


def test_the_scores_that_the_prose_quotes(lesson):
    result, second = lesson["result"], lesson["second"]
    both = "react", "plan_and_execute"
    assert [counts(result, agent) for agent in both] == [(14, 6), (14, 5)]
    assert [counts(second, agent) for agent in both] == [(12, 10), (12, 1)]
    assert [counts(second, agent, "list")[0] for agent in both] == [0, 4]
    assert [*map(len, result.paired(*both))] == [4, 10, 10, 16]
    assert result.first_plans("plan_and_execute") == (40, 24, 33)
    by_family = [[counts(result, agent, f)[0] for f in result.families] for agent in both]
    assert by_family == [[4, 4, 2, 4], [2, 4, 5, 3]]
    reacting, planning = (result.mean("tokens", agent).value for agent in both)
    assert round(planning / reacting, 2) == 0.59


def test_five_of_the_eight_straight_failures_pass_a_wrong_name(lesson):
    rows = lesson.output('"why":').splitlines()[1:]
    assert (len(rows), sum("There is no" in row for row in rows)) == (8, 5)


def test_the_gap_on_lists_does_not_count(lesson):
    edit = re.search(r"`(table\(\[pair.*?)`", prose("07"))[1]
    lesson.run(edit)
    assert lesson.shown[-1][1].split()[-4:] == ["0", "5", "2", "0.45"]


def test_the_two_failures_of_one_task(lesson):
    reacting, planning = (
        lesson["result"].trial("brewery-06", agent) for agent in ("react", "plan_and_execute")
    )
    assert reacting.wrong_writes == ["packaged BT-306 in bottles"]
    assert (planning.first_plan, planning.wrong_writes) == ("unusable", [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"brewery-08", left', '"brewery-06", left', "packaged BT-306 in bottles"),
        ("Done. Everything went well.", "Done: 3, Citra, 7.", "bluffer"),
    ],
)
def test_an_edit_gives_a_result_or_a_sentence(lesson, old, new, message):
    assert message in ran_again(lesson, old, new)


def test_the_outside_scores_are_the_measured_ones():
    measurements = (ROOT / "docs" / "measurements.md").read_text(encoding="utf-8")
    scores = re.findall(r"\| (\d+ of 37) \|", prose("07"))
    assert scores == re.findall(r"\| (\d+ of 37) \|", measurements) != []
