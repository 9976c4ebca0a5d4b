from dataclasses import replace

import pytest

from planexec_kit import Plan, Ref, Step, tool
from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.exercises.competitor_research import Claim, Finding, Statement, per_month
from planexec_kit.course.exercises.competitor_research.market import route_round
from planexec_kit.course.exercises.solutions import read_solution

NAME = "competitor_research"
BRIEF = """
lost = load_lost_deals(quarter="Q2")
wins = count_rivals(lost)
four = find_top_rivals(how_many=4, counts=wins)
draft_brief(wins, four)
"""


def test_task_1(assess):
    def plan(old="", new=""):
        return {"brief_plan": BRIEF.replace(old, new)}

    assess(
        NAME,
        1,
        right=[plan(), plan("draft_brief(wins, four)", "report(draft_brief(wins, four))")],
        hard_coded=(
            {"brief_plan": 'draft_brief({"Deskly": 9}, ["Deskly"])'},
            "Do not type in values",
        ),
        mistakes=[
            (plan("Q2", "Q1"), "Take the quarter"),
            (plan("=4", "=3"), "four rivals"),
            (plan("draft_brief(wins, four)"), "last step"),
            (plan("count_rivals", "count_intents"), "count_intents"),
        ],
    )


def planning(sources=("directory", "website"), chain=False, collected=slice(None)):
    def planner(rivals):
        steps = []
        for n, (source, rival) in enumerate((s, r) for s in sources for r in rivals):
            after = [step.id for step in steps[-1:]] if chain else []
            arguments = {"source": source, "rival": rival}
            steps.append(Step(f"p{n}", "fetch", [], arguments, after=after))
        return Plan([*steps, Step("all", "collect", [[Ref(s.id) for s in steps[collected]]])])

    return {"plan_research": planner}


def test_task_2(assess):
    fixed = 'a = fetch("Deskly", "website")\nb = fetch("Deskly", "directory")\ncollect([a, b])'

    def nested(rivals):
        calls = (f'fetch({rival!r}, site), fetch({rival!r}, "directory")' for rival in rivals)
        return f'site = "website"\ncollect([{", ".join(calls)}])'

    def looping(rivals):
        return f'collect([fetch(r, s) for r in {rivals} for s in ["website", "directory"]])'

    assess(
        NAME,
        2,
        right=[planning(), {"plan_research": nested}],
        hard_coded=({"plan_research": lambda rivals: fixed}, "rivals that you are given"),
        mistakes=[
            (planning(sources=["website"]), "directory page once"),
            (planning(collected=slice(-2, None)), "every fetch"),
            ({"plan_research": looping}, "plain list of calls"),
            (planning(chain=True), "stop the others"),
            ({"plan_research": lambda rivals: [f"fetch({r!r})" for r in rivals]}, "Give the plan"),
        ],
    )


def replanning(mend, rename=lambda step, errors: step.id in errors):
    """A replanner that gives steps new names, and rebuilds the last step to match."""

    def replanner(plan, errors):
        steps = []
        for step in plan.steps[:-1]:
            call = (
                mend(*step.args, errors[step.id]) if step.id in errors else (step.tool, step.args)
            )
            if call:
                steps.append(Step(step.id + "_again" * rename(step, errors), *call))
        return str(Plan([*steps, Step("all", "collect", [[Ref(step.id) for step in steps]])]))

    return {"route_round": replanner}


def by_the_table(rival, source, error):
    if error.endswith("busy."):
        return "fetch", [rival, source]
    return ("fetch", [rival, "archive"]) if source == "website" else ("note_gap", [rival, source])


def test_task_3(assess):
    def drops_gaps(*failure):
        call = by_the_table(*failure)
        return call if call[0] == "fetch" else None

    def first_id_for_every_archive(plan, errors):
        steps = route_round(plan, errors).steps
        return Plan([replace(s, id="website1") if "archive" in s.args else s for s in steps])

    assess(
        NAME,
        3,
        right=[replanning(by_the_table)],
        hard_coded=(replanning(lambda *_: ("fetch", ["3Bells", "archive"])), "rivals change"),
        mistakes=[
            ({"route_round": lambda plan, errors: plan}, '`"gone" in errors[step.id]`'),
            (replanning(by_the_table, rename=lambda *_: True), "finished fetch ran again"),
            (replanning(drops_gaps), "`note_gap`"),
            (replanning(lambda rival, source, _: by_the_table(rival, source, "")), "is not gone"),
            (replanning(lambda rival, source, _: ("note_gap", [rival, source])), "archive instead"),
            ({"route_round": first_id_for_every_archive}, "website1"),
            ({"route_round": lambda *given: list(route_round(*given).steps)}, "`Plan(steps)`"),
        ],
    )


def weighing(rank=lambda page: page.dated, same=per_month, change=lambda claim: claim):
    @tool
    def weigh(pages):
        claims = []
        for rival in {page.rival for page in pages}:
            own = [page for page in pages if page.rival == rival and per_month(page.price)]
            best = sorted(own, key=rank)[-1].price if own else ""
            agree = {page.ref for page in own if same(page.price) == same(best)}
            others = {page.ref: int(per_month(page.price)) for page in own if page.ref not in agree}
            claims.append(change(Claim(rival, per_month(best), agree, others)))
        return list(filter(None, claims))

    return {"weigh_prices": weigh}


def test_task_4(assess):
    assess(
        NAME,
        4,
        right=[weighing()],
        hard_coded=(weighing(change=lambda _: Claim("Deskly", 9.0, ["W1"], {})), "rival's page"),
        mistakes=[
            (weighing(same=str), "not as text"),
            (weighing(rank=lambda page: page.source == "website"), "The date decides"),
            (weighing(change=lambda claim: replace(claim, disputes={})), "in `disputes`"),
            (weighing(change=lambda claim: claim.price and claim), "still gets a claim"),
            (weighing(change=lambda claim: replace(claim, disputes=[])), "`dict[str, float]`"),
        ],
    )


def comparing(unclear, unknown=True):
    @tool
    def compare(claims, ours):
        findings = [Finding(c.rival, "unknown", []) for c in claims if not c.price and unknown]
        for claim in (claim for claim in claims if claim.price):
            sides = [(price - ours) * (claim.price - ours) < 0 for price in claim.disputes.values()]
            if unclear(sides):
                findings.append(Finding(claim.rival, "unclear", [*claim.disputes, *claim.evidence]))
            else:
                verdict = "dearer" if claim.price > ours else "cheaper"
                findings.append(Finding(claim.rival, verdict, claim.evidence))
        return findings

    return {"compare_prices": compare}


def test_task_5(assess):
    @tool
    def fixed(claims, ours):
        return [Finding("Pine & Post", "unclear", ["W2", "D2"])]

    assess(
        NAME,
        5,
        right=[comparing(any)],
        hard_coded=({"compare_prices": fixed}, "cites the claim's evidence"),
        mistakes=[
            (comparing(lambda sides: False), "both sides"),
            (comparing(bool), "same side"),
            (comparing(lambda sides: sides and sides[0]), "One dispute"),
            (comparing(any, unknown=False), "do not leave the rival out"),
        ],
    )


def auditing(*parts):
    def audit(draft, run):
        seen = [Statement(page.rival, per_month(page.price), page.ref) for page in run.answer]
        return [
            said
            for said in reversed(draft)
            if not any(all(getattr(said, p) == getattr(true, p) for p in parts) for true in seen)
        ]

    return {"unsupported": audit}


def test_task_6(assess):
    assess(
        NAME,
        6,
        right=[auditing("ref", "rival", "price")],
        hard_coded=({"unsupported": lambda draft, run: draft[1:]}, "repeats what its page says"),
        mistakes=[
            (auditing("ref"), "stated price"),
            (auditing("ref", "price"), "rival that is named"),
            (auditing("rival", "price"), "no step returned"),
        ],
    )


def edited(plan, old, new):
    assert old in plan
    return plan.replace(old, new)


READ_THEN_WARN = """
names = list_rivals()
prices = []
for name in names:
    prices.append(look_up(source="website", rival=name))
place = 0
for price in prices:
    if price:
        if not price >= 12.5:
            warn_sales(names[place], price)
    place += 1
"""


def test_task_7(assess, solved):
    def plan(old, new):
        return {"warning_plan": edited(solved(NAME)["warning_plan"], old, new)}

    warn = "warn_sales(rival, price)"
    assess(
        NAME,
        7,
        right=[{"warning_plan": READ_THEN_WARN}],
        hard_coded=({"warning_plan": 'warn_sales("3Bells", 9.0)'}, "Do not type in names"),
        mistakes=[
            (plan(" and price < 12.5", ""), "Check the `if`"),
            (plan("< 12.5", "<= 12.5"), "is not cheaper"),
            (plan("price is not None and ", ""), "NoneType"),
            (plan('"website"', '"directory"'), "website of"),
            (plan("in rivals", "in rivals[:4]"), "the whole list"),
            (plan(warn, f"{warn}\n        {warn}"), "more than one"),
            (plan("for rival in rivals", "for rival in [rivals[0]] + rivals[1:]"), "rivals[0]"),
        ],
    )


MEND_IN_PLACE = """
rivals = list_rivals()
for rival in rivals:
    source = "directory"
    price = look_up(rival, source)
    if price is None:
        source = "website"
        price = look_up(rival, source)
    if price is None:
        take_down(rival)
        ask_for_quote(rival)
    else:
        post_price(rival, price, source)
for rival in read_board():
    if rival not in rivals:
        take_down(rival)
send_board()
"""
POST_THEN_SEE = """
for rival in read_board() + list_rivals():
    take_down(rival)
for source in ["website", "directory"]:
    for rival in list_rivals():
        price = look_up(rival, source)
        if price:
            post_price(rival, price, source)
send_board()
posted = read_board()
for rival in [name for name in list_rivals() if name not in posted]:
    ask_for_quote(rival)
"""


def test_task_8(assess):
    def plan(old, new, base=MEND_IN_PLACE):
        return {"board_plan": edited(base, old, new)}

    ask, post = "ask_for_quote(rival)", "post_price(rival, price, source)"
    typed_in = 'for rival in read_board():\n    take_down(rival)\npost_price("Acme", 9, "website")'
    assess(
        NAME,
        8,
        right=[{"board_plan": MEND_IN_PLACE}, {"board_plan": POST_THEN_SEE}],
        hard_coded=({"board_plan": typed_in}, "Do not type in names"),
        mistakes=[
            (plan("in read_board()", "in rivals"), "not on the watch list"),
            (plan(f"take_down(rival)\n        {ask}", ask), "Replace it"),
            (plan('"website"', '"archive"'), "too old"),
            (plan(post, 'post_price(rival, price, "directory")'), "cites a source"),
            (plan('"website", "directory"', '"website"', POST_THEN_SEE), "not on the board"),
            (plan('source = "website"', f'source = "website"\n        {ask}'), "not need an email"),
            (plan(ask, f"{ask}\n        {ask}"), "2 times"),
            (plan(ask, "pass"), "was not asked"),
            (plan("send_board()", "if rivals:\n    send_board()"), "no copy"),
            (plan("send_board()", "    send_board()"), "copies"),
            ({"board_plan": "send_board()" + edited(MEND_IN_PLACE, "send_board()", "")}, "order"),
        ],
    )


@pytest.mark.parametrize(
    ("old", "new", "is_used"),
    [
        ("", "", True),
        ("pages = ", "", True),
        ("pages = ", "website1 = ", False),
        ("pages = ", "claims = ", False),
        ("'website')", "source='website')", False),
        ("website1 = ", "site = 'website'\nwebsite1 = ", False),
        ("pages = collect([", "pages = collect(collect([]) + [", False),
    ],
)
def test_every_plan_that_passes_can_be_seen_to_run(solved, capsys, old, new, is_used):
    variables = dict(solved(NAME))
    planner = variables["plan_research"]
    variables["plan_research"] = lambda rivals: planner(rivals).replace(old, new)
    [cell] = [cell for cell in read_solution(NAME).cells if "run.go(research" in cell.source]
    exec(cell.source, variables)
    verdicts = [finding.verdict for finding in variables["run"].answer]
    assert verdicts == ["cheaper", "unclear", "dearer", "unknown"]
    assert ("the course's plan" not in capsys.readouterr().out) == is_used


def test_the_path_runs_without_the_optional_sections():
    variables, skipping = {"display": print}, False
    for cell in read_solution(NAME).cells:
        if cell.source.startswith("## "):
            skipping = cell.source.splitlines()[0].endswith("(optional)")
        if cell.cell_type == "code" and not skipping:
            exec(cell.source, variables)
    for number, task in enumerate(Catalogue().tasks(NAME), start=1):
        [name] = task.variables
        assert (name in variables) != task.optional
        assert task.optional or variables["exercise"].check(number, variables[name]).passed
