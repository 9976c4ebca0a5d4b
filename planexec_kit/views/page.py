"""A whole run as one HTML page that needs no script, network or other file."""

from collections import deque

from planexec_kit.analysis.metrics import measure
from planexec_kit.runtime.events import of_kind, results
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.card import Expected, evidence_card
from planexec_kit.views.conversation import SOURCES
from planexec_kit.views.moment import Moment
from planexec_kit.views.picture import draw, replan_picture, require_run
from planexec_kit.views.story import tell
from planexec_kit.views.tables import table
from planexec_kit.views.text import one_line, plural

MOST_NAMES = 8  # listing the whole context after every step would grow with the square of the run
MOST_REPLANS = 10
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
:root { color-scheme: light dark; }
body { margin: 0 auto; padding: 32px 20px 64px; max-width: 980px; color: #1f2933; background: #fff;
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; }
h1 { margin: 0 0 4px; font-size: 26px; line-height: 1.25; overflow-wrap: anywhere; }
h2 { margin: 36px 0 12px; font-size: 18px; }
section > div + div { margin-top: 12px; }
@media (prefers-color-scheme: dark) { body { color: #e3e8ee; background: #14181d; } }
@media print { div { max-height: none !important; } }
"""


def run_page(
    run: Run, title: str | None = None, expected: Expected = None, change: str | None = None
) -> str:
    """The goal, the steps, the context after each, the replans and the evidence card, as HTML."""
    sections = {
        "Goal and steps": draw(require_run(run, "run_page")).html,
        "What happened, and the context after each step": _steps(run),
        "Where it replanned": _replans(run),
        "Evidence": evidence_card(run, expected, change).html,
    }
    body = "\n".join(f"<section><h2>{name}</h2>{html}</section>" for name, html in sections.items())
    name = markup.escape(one_line(title or run.goal or "A run", 160))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{name}</title>
<style>{STYLE}</style>
</head>
<body>
<h1>{name}</h1>
{markup.aside(costs(run))}
{body}
</body>
</html>
"""


def costs(run: Run) -> str:
    """What the run used, and which kind of model spoke."""
    used = measure(run.events)
    counts = [plural(used.tool_calls, "tool call"), plural(used.model_calls, "model call")]
    counts += [plural(used.tokens, "token")] if used.tokens else []
    sources = dict.fromkeys(call["source"] for call in of_kind(run.events, "model"))
    spoke = "".join(f" Model {SOURCES.get(source, source)}." for source in sources)
    return f"{', '.join([*counts, plural(used.replans, 'replan')])}.{spoke}"


def _steps(run: Run) -> str:
    events = run.events
    known: set[str] = set()
    newest: deque[str] = deque(maxlen=MOST_NAMES)
    rows = []
    for number, entry in enumerate(tell(events), 1):
        event, context = events[entry.position], ""
        if event["event"] == "result":
            for step in results([event]).keys() - known:
                known.add(step)
                newest.append(one_line(step, 40))
            earlier = [f"{len(known) - len(newest):,} earlier"] if len(known) > len(newest) else []
            context = ", ".join([*earlier, *newest]) or "empty"
        rows.append([number, entry.who, entry.action, entry.outcome, context])
    if not rows:
        return markup.paragraph("Nothing has happened yet.")
    return table(rows, header=["#", "Who", "What", "Outcome", "Context"], limit=None).html


def _replans(run: Run) -> str:
    now = Moment.now(run)
    versions = range(2, len(now.plans) + 1)
    html = "".join(replan_picture(now, version).html for version in versions[:MOST_REPLANS])
    if rest := len(versions[MOST_REPLANS:]):
        html += markup.aside(f"The table above has {plural(rest, 'more replan')}.")
    return html or markup.paragraph("This run never replanned.")
