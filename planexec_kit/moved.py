"""Modules that released docs and notebooks import under an earlier name."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "planexec_kit.agents.executor": "planexec_kit.agents.execute",
    "planexec_kit.agents.explore_first": "planexec_kit.agents.plan_mode",
    "planexec_kit.agents.plan_loop": "planexec_kit.agents.plan_and_execute",
    "planexec_kit.agents.plan_once": "planexec_kit.agents.rewoo",
    "planexec_kit.agents.react_loop": "planexec_kit.agents.react",
    "planexec_kit.agents.reviewer": "planexec_kit.agents.with_review",
    "planexec_kit.agents.todo_list": "planexec_kit.agents.todo_agent",
    "planexec_kit.agents.todo_loop": "planexec_kit.agents.todo_agent",
    "planexec_kit.runtime.cost": "planexec_kit.analysis.cost",
    "planexec_kit.runtime.evidence": "planexec_kit.analysis.evidence",
    "planexec_kit.runtime.history": "planexec_kit.analysis.history",
    "planexec_kit.runtime.metrics": "planexec_kit.analysis.metrics",
    "planexec_kit.scenarios.ticket_files": "planexec_kit.tickets",
}


class Forwarder(MetaPathFinder, Loader):
    """Python asks this about a module that has no file. The old name gives the new module."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def forward_old_names() -> None:
    sys.meta_path.append(Forwarder())
