from dataclasses import replace

from planexec_kit import Plan, Ref, Step, tool
from planexec_kit.course.exercises.competitor_research import Claim, Finding, Statement, per_month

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
        right=[plan()],
        hard_coded=({"brief_plan": 'draft_brief({"Deskly": 9}, ["Deskly"])'}, "no results in"),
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
    assess(
        NAME,
        2,
        right=[planning()],
        hard_coded=({"plan_research": lambda rivals: fixed}, "rivals that you are given"),
        mistakes=[
            (planning(sources=["website"]), "directory page once"),
            (planning(collected=slice(-2, None)), "every fetch"),
            (planning(chain=True), "hold up the rest"),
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
            (replanning(lambda rival, source, _: ("note_gap", [rival, source])), "archive in its"),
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
