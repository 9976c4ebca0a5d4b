"""What a learner sees. Styles are inline and colours translucent: any theme, trusted or not."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

# A sign and a colour for each kind of note. The words say the same, so colour is never alone.
LOOKS = {
    "passed": ("✓", "46, 160, 67"),
    "failed": ("✗", "230, 120, 20"),
    "error": ("!", "230, 70, 70"),
    "not attempted": ("○", "128, 128, 128"),
    "hint": ("?", "60, 130, 230"),
}
CODE_STYLE = "font-family: monospace; background: rgba(128, 128, 128, 0.18); padding: 0 3px"


@dataclass(frozen=True, repr=False)
class Note:
    """A result or a hint. `kind` is a key of LOOKS."""

    kind: str
    heading: str
    message: str
    case: Mapping[str, str] = field(default_factory=dict)
    footer: str = ""

    @property
    def passed(self) -> bool:
        return self.kind == "passed"

    def __repr__(self) -> str:
        case = [f"{label}:\n{textwrap.indent(text, '    ')}" for label, text in self.case.items()]
        return "\n".join(filter(None, [self.heading, self.message, *case, self.footer]))

    def _repr_html_(self) -> str:
        sign, colour = LOOKS[self.kind]
        footer = f'<div style="margin-top: 6px; opacity: 0.8">{prose(self.footer)}</div>'
        return (
            f'<div style="border-left: 4px solid rgb({colour}); padding: 8px 12px; '
            f'background: rgba({colour}, 0.1); line-height: 1.5; max-width: 900px">'
            f"<div><strong>{sign} {escape(self.heading)}</strong></div>"
            f'<div style="white-space: pre-wrap">{prose(self.message)}</div>'
            f"{side_by_side(self.case)}{footer if self.footer else ''}</div>"
        )


@dataclass(frozen=True, repr=False)
class Page:
    """Markdown of the kit's own, such as a worked solution."""

    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown


def prose(text: str) -> str:
    """Text as HTML, with `backticks` as code. Spans, so that MathJax cannot pair two $ signs."""
    marked = re.sub(r"`([^`\n]+)`", rf'<span style="{CODE_STYLE}">\1</span>', escape(text))
    return marked.replace("$", "<span>$</span>")


def side_by_side(case: Mapping[str, str]) -> str:
    """Expected beside yours, under whatever else there is to show."""
    return "".join(
        '<div style="display: inline-block; vertical-align: top; margin-top: 6px; '
        f'width: {"49%" if label in ("Expected", "Yours") else "99%"}">'
        f"<strong>{escape(label)}</strong>"
        '<pre style="white-space: pre-wrap; margin: 2px 8px 0 0; padding: 6px; '
        f'background: rgba(128, 128, 128, 0.12)">{escape(text)}</pre></div>'
        for label, text in case.items()
    )
