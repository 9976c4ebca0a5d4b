"""Forty held-out tasks in two worlds, written by a model that had not seen the agents' prompts.

A score on them means something only while no prompt is tuned on them. If you work on the prompts,
do not read this package's other files, or their tests.
"""

from planexec_kit.scenarios.unseen.brewery_tasks import BREWERY_TASKS
from planexec_kit.scenarios.unseen.league_tasks import LEAGUE_TASKS

UNSEEN = BREWERY_TASKS + LEAGUE_TASKS

__all__ = ["UNSEEN"]
