"""Add a live model's runs on the unseen tasks to those that the kit stores.

Set PLANEXEC_MODEL, which names the model's folder, and PLANEXEC_BASE_URL, then:
python scripts/record_unseen.py react plan_and_execute

Each reply and each run is saved as it comes, so run it again to resume. To replace an agent's runs,
first delete planexec_kit/course/comparison/runs/MODEL/AGENT.jsonl. It prints no score.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor

from planexec_kit.course.comparison import store
from planexec_kit.course.comparison.running import AGENTS, play_all
from planexec_kit.models import LiveModel
from planexec_kit.scenarios.unseen import UNSEEN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="+", choices=AGENTS)
    parser.add_argument(
        "--jobs", type=int, default=1, help="runs side by side; their seconds then include waiting"
    )
    options = parser.parse_args()
    if not (name := os.environ.get("PLANEXEC_MODEL")):
        parser.error("Set PLANEXEC_MODEL and PLANEXEC_BASE_URL.")
    model = LiveModel(name, max_tokens=400, timeout=3600)
    with ThreadPoolExecutor(options.jobs) as pool:
        for agent in options.agents:
            done = store.read(name, agent)
            if left := [task for task in UNSEEN if task.id not in done]:
                side_by_side = pool if options.jobs > 1 else None
                for trial in play_all(left, {agent: AGENTS[agent]}, model, side_by_side):
                    store.add(name, trial)


if __name__ == "__main__":
    main()
