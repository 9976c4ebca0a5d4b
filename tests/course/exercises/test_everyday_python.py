"""A right plan passes, whichever parts of everyday Python it is written with."""

import pytest

from planexec_kit.course.exercises import open_exercise

REVIEWS = """
left, asked = read_site(), set()
while left:
    article = left.pop()
    if not article.outdated:
        continue
    ask_for_review(find_author(article.source), article.question)
    asked.add(article.question)
tell_editor(len(asked))
"""
CLOSING = """
for article in read_site():
    if article.source.startswith("W"):
        change_source(article.question, copy_to_archive(article.source))
empty_wiki()
"""
WARNINGS = """
for rival, price in {name: look_up(name, "website") for name in list_rivals()}.items():
    try:
        if price < 12.5:
            warn_sales(rival, price)
    except TypeError:
        pass
"""
BOARD = """
[take_down(rival) for rival in read_board()]
for rival in list_rivals():
    for source in ("website", "directory"):
        price = look_up(rival, source)
        if price is not None:
            post_price(rival, price, source)
            break
    else:
        ask_for_quote(rival)
send_board()
"""
INVITATIONS = """
due = sorted(g.name for g in list_guests() if g.reply.lower() != "no" and g.day != "Friday")
for name in due:
    invite(name, "Friday")
print(due)
"""


@pytest.mark.parametrize(
    ("name", "number", "plan"),
    [
        ("knowledge_base", 7, REVIEWS),
        ("knowledge_base", 8, CLOSING),
        ("competitor_research", 7, WARNINGS),
        ("competitor_research", 8, BOARD),
        ("replan_design", 7, INVITATIONS),
    ],
    ids=["while", "methods", "try", "break", "print"],
)
def test_it_passes(name, number, plan):
    note = open_exercise(name, edition=2).check(number, plan)
    assert note.passed, note
