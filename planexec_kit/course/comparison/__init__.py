"""Run several agents on the same tasks with the same model, and measure them from journals."""

from planexec_kit.course.comparison.results import Comparison
from planexec_kit.course.comparison.running import AGENTS, compare
from planexec_kit.course.comparison.store import stored
from planexec_kit.course.comparison.trial import MEASURES, Trial

__all__ = ["AGENTS", "MEASURES", "Comparison", "Trial", "compare", "stored"]
