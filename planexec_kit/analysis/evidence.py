"""What a journal says was changed."""

from collections import Counter
from collections.abc import Iterable

from planexec_kit.analysis.history import notes, writes_in_doubt
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.runtime.events import Events


def changes(events: Events) -> list[str]:
    """What to read beside an answer, whatever that says: "Changed: 98 × send_reminder"."""
    calls = [call for call in tool_calls(events) if "reused" not in call]
    caught = {key for note in notes(events, "progress") for key in note.get("caught", ())}
    made = [call for call in calls if call["writes"] and call["outcome"] == "ok"]
    doubted = writes_in_doubt(events)
    groups = {
        "Changed": made,
        "In doubt": doubted,
        "Skipped by a person": [call for call in calls if call["outcome"] == "skipped"],
        "Failed, and the plan went on": [
            call for call in calls if call["key"] in caught and call["outcome"] != "skipped"
        ],
    }
    said = [] if made or doubted else ["Nothing was changed"]
    for title, group in groups.items():
        if group:
            said.append(f"{title}: {counted(call['tool'] for call in group)}")
    return said


def counted(tools: Iterable[str]) -> str:
    """As in "98 × send_reminder, 1 × post_summary"."""
    return ", ".join(f"{count:,} × {tool}" for tool, count in Counter(tools).items())
