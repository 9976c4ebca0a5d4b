"""The capstone's checks pass a goal that has nothing in common with the worked example."""

from planexec_kit import ToolError, tool
from planexec_kit.course.exercises import open_exercise
from planexec_kit.course.exercises.capstone import scripted_run
from planexec_kit.views import run_page

GOAL = 'Get <Ada> to her "R&D" meeting'
FIRST = """
city = meeting_place("Ada")  # Where?
km = distance(city)  # How far?
ticket = buy("train", km)  # Go
"""
SECOND = 'ticket = buy(by="coach", km=km)'


def journey(trouble, change=lambda function: function):
    def meeting_place(who: str) -> str:
        """Where somebody must be."""
        return "Leeds"

    def distance(city: str) -> int:
        """How far it is."""
        return {"Leeds": 270}[city]

    def buy(by: str, km: int) -> str:
        """Buy a ticket."""
        if trouble and by == "train":
            raise ToolError("No trains.")
        return f"{km} km by {by}"

    return [tool(meeting_place), tool(change(distance)), tool(writes=True)(buy)]


def without(attribute, nothing):
    def change(function):
        setattr(function, attribute, nothing)
        return function

    return {"make_tools": lambda trouble: journey(trouble, change)}


def plans(first=FIRST, second=None, **more):
    answer = {"make_tools": journey, "first_plan": first} | more
    return answer | ({"second_plan": second} if second else {})


def test_task_1(assess):
    made_once = journey(False)
    assess(
        "capstone",
        1,
        right=[{"make_tools": journey}],
        hard_coded=({"make_tools": lambda trouble: made_once}, "makes a new world"),
        mistakes=[
            ({"make_tools": lambda t: [each.function for each in journey(t)]}, "Put @tool"),
            ({"make_tools": lambda t: journey(t)[:2]}, "at least 3 tools"),
            ({"make_tools": lambda t: journey(t)[: 3 - t]}, "stay the same"),
            (without("__doc__", None), "needs a docstring"),
            (without("__annotations__", {}), "Annotate `distance`"),
        ],
    )


def test_task_2(assess):
    copied = FIRST.replace("(city)", '("Leeds")').replace(", km)", ", 270)")
    assess(
        "capstone",
        2,
        right=[plans()],
        hard_coded=(plans(copied), "should be handed on"),
        mistakes=[
            (plans(FIRST.replace("  # Go", "")), "# description"),
            (plans(FIRST.replace("ticket =", "if km > 9:\n    ticket =")), "plain list of calls"),
            (plans(FIRST.replace(", km)", ", city)")), "checklist stops"),
            (plans(make_tools=lambda trouble: journey(True)), "must reach its end"),
        ],
    )


def test_task_3(assess):
    assess(
        "capstone",
        3,
        right=[plans(second=SECOND), plans(second=FIRST.replace("train", "coach"))],
        hard_coded=(plans(second='ticket = buy("coach", 270)'), "do not copy values"),
        mistakes=[
            (plans(second='ticket = buy("train", km)'), "get round the trouble"),
            (plans(second='far = distance(city)\nticket = buy("coach", far)'), "done again"),
            (plans(second='ticket = buy("coach", miles)'), "stops the second plan"),
            (plans(second=SECOND, make_tools=lambda _: journey(False)), "must block"),
        ],
    )


def test_task_4(assess):
    def test(goal_met):
        return plans(second=SECOND, goal_met=goal_met)

    assess(
        "capstone",
        4,
        right=[test(lambda context: "270 km" in context.get("ticket", ""))],
        hard_coded=(test(lambda context: True), "cannot fail"),
        mistakes=[
            (test(lambda context: "city" in context), "blocked half-way"),
            (test(lambda context: "train" in context.get("ticket", "")), "not the route"),
        ],
    )


def test_task_5(assess):
    def page(trouble):
        return run_page(scripted_run(GOAL, journey(trouble), FIRST, SECOND))

    def showing(showcase):
        return {"goal": GOAL, "second_plan": SECOND, "showcase": showcase}

    assess(
        "capstone",
        5,
        right=[showing(page(True))],
        hard_coded=(showing("<html><body>Done</body></html>"), "your own run"),
        mistakes=[
            (showing(page(False)), "does not show the replan"),
            (showing("showcase.html"), "the page's HTML"),
            (showing(page(True) + '<img src="plan.png">'), "loads other files"),
        ],
    )


def test_a_bug_in_a_tool_that_make_tools_returns_is_shown_with_its_line():
    lost = FIRST.replace("km = distance(city)", 'km = distance(f"{city}!")')
    result = open_exercise("capstone").check(2, journey, lost)
    assert result.kind == "error"
    assert 'return {"Leeds": 270}[city]' in repr(result)


def test_a_tool_may_have_the_name_of_one_of_pythons_functions():
    def tools(trouble):
        return journey(trouble, lambda f: setattr(f, "__name__", "len") or f)

    plan = FIRST.replace("distance", "len")
    assert open_exercise("capstone").check(2, tools, plan).kind == "passed"
