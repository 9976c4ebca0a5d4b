"""When each call ran. Measured times stay inside the image, so the rest never varies."""

import math
from collections import defaultdict
from dataclasses import dataclass
from html import escape

from planexec_kit.analysis import history
from planexec_kit.plans.plan import barriers
from planexec_kit.runtime.events import Event, Events, Key
from planexec_kit.runtime.run import Run
from planexec_kit.views import marks, markup
from planexec_kit.views.dot import INK, MUTED, SANS
from planexec_kit.views.moment import Moment
from planexec_kit.views.picture import require_run
from planexec_kit.views.story import in_plan_order
from planexec_kit.views.text import ems, one_line, plural
from planexec_kit.views.view import View, as_view

MOST_BARS = 300
FONT, ROW, TOP, TRACK, MARGIN, AFTER_BAR = 12, 22, 34, 400, 14, 130  # pixels
CRITICAL, OTHER = "#c2560c", "#8fb0e6"


@dataclass(frozen=True)
class Bar:
    key: str
    name: str
    status: str
    start: float
    seconds: float
    after: tuple[str, ...]  # the keys of the calls that it had to wait for


def timeline(run: Run, *, span: float | None = None) -> View:
    """A bar for each tool call, with the critical path marked.

    span: the seconds that the axis covers at least. Give two timelines the same, to compare them.
    """
    every = bars_of(require_run(run, "timeline").events)
    if not every:
        return as_view("No tool has run, so there is no timeline.")
    bars, names = every[:MOST_BARS], {bar.key: bar.name for bar in every}
    title = f"Timeline of {plural(len(every), 'call')}"
    rest = [f"and {plural(len(every) - len(bars), 'more call')}"] if len(every) > len(bars) else []
    told = [
        f"{bar.name} [{bar.status}]"
        + (one_line(f" after {', '.join(names[key] for key in bar.after)}") if bar.after else "")
        for bar in bars
    ]
    alt = one_line(f"{title}, with the critical path marked: {'; '.join(told)}", 600)
    html = markup.image(_svg(bars, critical_path(every), span or 0), alt)
    return View(html + "".join(map(markup.aside, rest)), "\n".join([title, *told, *rest]))


def bars_of(events: Events) -> list[Bar]:
    """The calls that really ran. One outside a plan waits for the call before it."""
    timed = {
        e["key"]: e for e in in_plan_order(events) if e["event"] == "result" and "started" in e
    }
    origin = min((event["started"] for event in timed.values()), default=0.0)
    waits = _waits(events)
    bars: dict[str, Bar] = {}
    latest: dict[str, str] = {}  # step id -> the key that it last ran under
    previous: Event | None = None
    for key, event in timed.items():
        after = [latest[name] for name in waits.get(key, ()) if name in latest]
        if previous and not after and (key not in waits or _scope(previous) != _scope(event)):
            after = [previous["key"]]
        status, start = marks.status_of(event["outcome"]), event["started"] - origin
        name = one_line(event["step"], 30)
        bars[key] = Bar(key, name, status, start, event["seconds"], tuple(after))
        latest[event["step"]], previous = key, event
    return list(bars.values())


def _scope(event: Event) -> str:
    return Key.parse(event["key"]).scope


def _waits(events: Events) -> dict[str, list[str]]:
    writers, waits = Moment(events).writers, {}
    for version in history.plans(events):
        held = barriers(version.plan.steps, writers)
        for step in version.plan.steps:
            names = dict.fromkeys([*step.needs, *held[step.id]])
            waits[f"{version.version}/{step.id}"] = list(names)
    return waits


def critical_path(bars: list[Bar]) -> list[Bar]:
    """The slowest chain of calls that wait for each other. No number of workers can beat it."""
    by_key = {bar.key: bar for bar in bars}
    total: defaultdict[str | None, float] = defaultdict(float)
    slowest: dict[str, str | None] = {}
    for bar in bars:
        slowest[bar.key] = max(bar.after, key=total.__getitem__, default=None)
        total[bar.key] = total[slowest[bar.key]] + bar.seconds
    path, key = [], max(reversed(by_key), key=total.__getitem__, default=None)
    while key is not None:
        path.append(by_key[key])
        key = slowest[key]
    return path[::-1]


def _svg(bars: list[Bar], path: list[Bar], span: float) -> str:
    whole = max(bar.start + bar.seconds for bar in bars)
    axis, critical = max(whole, span, 1e-6), {bar.key for bar in path}
    left = 2 * MARGIN + round(max(ems(bar.name) for bar in bars) * FONT)
    bottom = TOP + ROW * len(bars)
    width, height = left + TRACK + AFTER_BAR, bottom + 28
    chain = _duration(sum(bar.seconds for bar in path))
    parts = [
        f'<rect width="{width}" height="{height}" fill="white"/>',
        _text(MARGIN, 21, f"{_duration(whole)} in all", INK),
        _text(width - MARGIN, 21, f"◆ critical path: {chain}", CRITICAL, "end"),
    ]
    for tick in _ticks(axis):
        x = left + TRACK * tick / axis
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="#e2e6ec"/>')
        parts.append(_text(x, bottom + 16, _duration(tick), MUTED, "middle"))
    for number, bar in enumerate(bars):
        x, y = left + TRACK * bar.start / axis, TOP + ROW * number
        length, on_path = max(2.0, TRACK * bar.seconds / axis), bar.key in critical
        note = ("◆ " if on_path else "") + _duration(bar.seconds)
        note += f" {marks.signed(bar.status)}" if bar.status != "done" else ""
        parts += [
            _text(left - 10, y + 15, bar.name, INK, "end"),
            f'<rect x="{x:.1f}" y="{y + 3}" width="{length:.1f}" height="{ROW - 6}" rx="3" '
            f'fill="{CRITICAL if on_path else OTHER}"/>',
            _text(x + length + 6, y + 15, note, CRITICAL if on_path else MUTED),
        ]
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    font = f'font-family="{SANS}" font-size="{FONT}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{"".join(parts)}</svg>'


def _ticks(axis: float) -> list[float]:
    """At most six round times, from zero."""
    unit = 10.0 ** math.floor(math.log10(axis / 5))
    gap = next(unit * times for times in (1, 2, 5, 10) if axis / (unit * times) < 6)
    return [gap * number for number in range(int(axis / gap) + 1)]


def _text(x: float, y: float, text: str, ink: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" fill="{ink}" text-anchor="{anchor}">{escape(text)}</text>'


def _duration(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{round(seconds * 1000, 3):.3g} ms"
