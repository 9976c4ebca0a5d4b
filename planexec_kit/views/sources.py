"""Where each argument of a write came from, back to the first result behind it."""

from planexec_kit.runtime.events import SUCCESS, Event, Events, Key
from planexec_kit.runtime.run import Run
from planexec_kit.views.lines import follow_values
from planexec_kit.views.moment import Moment

MOST_SOURCES = 12


def sources_of(request: Event, run: Run) -> list[str]:
    """A sentence for each argument of the call that an approval is about."""
    if "sources" not in request:  # a version 1 journal has none
        return []
    now, given = Moment.now(run), request["args"] or {}
    results = [each for each in now.state.records.values() if each.get("outcome") in SUCCESS]
    ran = {f"{result['step']} = {result['call']}": result for result in results}
    sources = follow_values(now.lines(len(now.plans)))
    by_name = {result["step"]: {call} for call, result in ran.items()}

    def told(call: str) -> str:
        return call + (" (a model's answer)" if ran.get(call, {}).get("by_model") else "")

    sentences = []
    for name in given:
        layer, layers = set[str](), list[str]()
        for each in request["sources"].get(name, ()):  # a call, or a name from before
            named = sources[each] & ran.keys() or by_name.get(each)
            layer |= named if named and each.isidentifier() else {each}
        seen = set(layer)
        while layer and len(layers) < MOST_SOURCES:
            layers.append(" and ".join(map(told, sorted(layer))))
            layer = {each for call in layer for each in sources[call] if each in ran} - seen
            seen |= layer
        chain = ",\n    made from ".join([*layers, *(["…"] if layer else [])])
        origin = f"is from {chain}" if chain else _written(request, results)
        sentences.append(f"{name} {origin}.")
    defaults = getattr(run.tools.get(request["tool"]), "defaults", ())
    return sentences + [f"{name} is the tool's default." for name in defaults if name not in given]


def _written(request: Event, results: Events) -> str:
    scope = Key.parse(request["key"]).scope
    if not scope.isdecimal():
        return "was written by the agent, which may have copied it from any result"
    has_explored = any(Key.parse(each["key"]).inside == "explore" for each in results)
    if scope != "1" or has_explored:
        return f"is written in plan {scope}, whose planner may have copied it from any result"
    return "is written in the plan"
