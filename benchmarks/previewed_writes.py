"""When would a person have first seen each wrong write of the stored runs?

python benchmarks/previewed_writes.py smollm3

The runs were made with writes allowed. Here each is replayed from its own replies with the default,
which asks. At each pause a person looks at the preview, and approves all of it. It needs no server.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence

from planexec_kit import KitError, Reply, Run
from planexec_kit.course.comparison import stored
from planexec_kit.course.comparison.running import AGENTS, LIMITS
from planexec_kit.course.comparison.trial import Trial
from planexec_kit.runtime.events import Event, of_kind
from planexec_kit.runtime.preview import Later, Write

FIRST, AFTER, IN_PART, NEVER = WHEN = (
    "Shown before anything was written",
    "Shown after an earlier write",
    "Shown without one of its arguments",
    "Not shown",
)


def when_shown(trial: Trial) -> list[str]:
    """One of WHEN for each of the trial's wrong writes."""
    task, replies = trial.task, map(Reply.from_fields, of_kind(trial.run.events, "model"))
    world = task.world(faults=task.faults)
    shown: dict[str, tuple[Write, str]] = {}  # by key
    whens: list[str] = []  # one for each of the world's effects

    def watch(event: Event) -> None:
        if event["event"] == "result":
            when = shown[event["key"]][1] if event["key"] in shown else NEVER
            whens.extend([when] * (len(world.effects) - len(whens)))

    run = Run(task.goal, world.tools, lambda _: next(replies), limits=LIMITS, on_event=watch)
    run.go(AGENTS[trial.agent])
    while run.pending:
        answer = task.person_answers(run.pending.kind)
        if run.pending.kind == "approval":
            answer = "approve_all"
            for write in run.preview().writes:
                if write.key not in shown or shown[write.key][0].args != write.args:
                    is_whole = Later not in map(type, write.args.values())
                    when = AFTER if world.effects else FIRST
                    shown[write.key] = write, when if is_whole else IN_PART
        run.decide(run.pending.key, answer).go()
    if (task.unmet(world, run.answer), run.answer) != (trial.unmet, trial.run.answer):
        raise KitError(f"{trial.agent} now ends {task.id} differently. Record its runs again.")
    return [
        when
        for at, (effect, when) in enumerate(zip(world.effects, whens, strict=True))
        if world.effects[:at].count(effect) >= task.effects.count(effect)  # unwanted, or a repeat
    ]


def row(model: str, trials: Sequence[Trial]) -> str:
    counts = Counter(when for trial in trials if trial.wrong_writes for when in when_shown(trial))
    figures = [counts.total(), *(counts[when] for when in WHEN)]
    return f"| `{model}` | `{trials[0].agent}` | {' | '.join(map(str, figures))} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="whose stored runs to replay")
    options = parser.parse_args(arguments)
    try:
        result = stored(options.model)
        rows = [row(options.model, result.select(agent)) for agent in result.agents]
    except KitError as error:
        sys.exit(str(error))
    print(f"| Model | Agent | Wrong writes | {' | '.join(WHEN)} |")
    print("|---" * (3 + len(WHEN)) + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
