"""Widgets. Each needs a running kernel, so put a still picture before it in a lesson."""

from planexec_kit.views.widgets.board_feed import live_board
from planexec_kit.views.widgets.choices import explorer
from planexec_kit.views.widgets.decisions import decision_panel
from planexec_kit.views.widgets.plan_editor import editor
from planexec_kit.views.widgets.run_player import player

__all__ = ["decision_panel", "editor", "explorer", "live_board", "player"]
