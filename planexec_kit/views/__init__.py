"""Pictures, tables and pages. Leave one as a cell's value to see it; print it for its text."""

from planexec_kit.views.board import todo_board
from planexec_kit.views.card import evidence_card
from planexec_kit.views.conversation import transcript
from planexec_kit.views.listing import source
from planexec_kit.views.page import run_page
from planexec_kit.views.picture import Picture, draw, draw_replan
from planexec_kit.views.story import trace
from planexec_kit.views.tables import bar_chart, table
from planexec_kit.views.timing import timeline
from planexec_kit.views.view import View, side_by_side, stack

__all__ = [
    "Picture",
    "View",
    "bar_chart",
    "draw",
    "draw_replan",
    "evidence_card",
    "run_page",
    "side_by_side",
    "source",
    "stack",
    "table",
    "timeline",
    "todo_board",
    "trace",
    "transcript",
]
