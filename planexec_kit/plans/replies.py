"""Calls as models write them: fenced, listed, in backticks or among sentences.

Sentences before and after the plan are skipped. Any others are kept on the plan as unread, and
the checklist judges them. So nothing here needs to know what the words mean.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Ref, calculates, is_literal, new_name
from planexec_kit.plans.blocks import OPENS, Place, cut_block
from planexec_kit.plans.formats import link_numbered_calls
from planexec_kit.plans.formats.lists import CLOSING, Item, list_item
from planexec_kit.plans.lines import (
    FENCE,
    NAME,
    SECOND_PLAN,
    SHAPE,
    Line,
    cut_statement,
    limit_steps,
)
from planexec_kit.plans.notation import NO_STATEMENTS, NOT_A_CALL, Reader
from planexec_kit.plans.plan import UNNAMED, Plan, Step, Unread, steps_in
from planexec_kit.plans.programs import BUILTINS, ProgramReader, read_notation, with_step_names
from planexec_kit.plans.refusals import for_keyword
from planexec_kit.plans.statements import Assign, Statement

CALL = rf"(?:{NAME} *+= *+)?(?:{NAME}(?:\.{NAME})*+\((?!s\) )|[a-z_]++（)"  # but not "order(s) "
ASSIGNMENT = rf"\(?{NAME}(?:\.{NAME}|\[[^\]]{{0,99}}+\]|, *+{NAME}\)?)*+\s*+[-+*/|:]?[=＝](?!=)"
# A line that starts like any of these is code. It has to parse, and is never taken for prose.
CODE = re.compile(rf"{CALL}|{ASSIGNMENT}|[a-z_]\w*+: *+[\w\[\], |]++= *+{NAME}\(|\.\.\. *+(?:#|$)")
CONTROL = re.compile(  # "for order in orders:", "else: wait()"
    r"(?:if|elif|else|for|while|def|class|try|except|finally|with|async)\b"
    r"(?:[^:]*+:(?:\s*+(?:#|$)|.*[(=])|.*\w\()"
)
KEYWORD = re.compile(  # "import os", "return total"
    r"(?:import|from \S+ import|return|raise|assert|del|if|for \w+ in|pass)\b(?! *=)"
)
# "if late:", or "refund(order) if late else wait()"
IF = re.compile(r"if |(?:[^#]{1,200}\)|[\w.) ]{1,40}= *[\w.]+) if [^#]{1,200} else ")
# The words in front of a call: "Look it up: " in "Look it up: order = find(1)"
LABEL = re.compile(rf"[^:：`#=(\"{{]{{1,200}}[:：]\** *+(?={NAME} *+= *+{NAME}\(|{CALL}.*\)\.?$)")
QUOTE = re.compile(rf"[^`#\n]{{0,200}}?(?:`++|\*\*)(?={CALL})")  # "Call `" in "Call `find(1)`"
CALL_IN_PROSE = re.compile(r"(?<!\w)(\w++ *+= *+)?(\w++\((?!s\))[^()]*+\)?)")
STRAY = re.compile(r"[a-z_][\w.]*+(?: +\(.*\))?")  # a tool's name alone, or with a gap before "("
HEADING = re.compile(r"#{2,6} ")  # Markdown's, as in "## Option 2". One # starts a comment.
JSON_PLAN = re.compile(r'"(?:steps|tool)"\s*+:')
NO_TOOL = "...()"
STATED = "this is not a tool call. Get the value from a tool, or write it in the call itself."
CUT_OFF_BODY = "this is indented, but cut off from its if or for. Write the plan in one piece."
UNUSED = "this is not a tool call, and nothing uses its value. Pass it to a tool or to report(...)."


@dataclass
class Entry:
    """A statement, or with no source, a line of words."""

    line: Line
    last: int  # the number of its last line
    item: Item | None
    source: str = ""
    description: str = ""
    has_words: bool = False  # beside the call, and not as a comment
    is_quoted: bool = False  # in backticks among such words, so it may only explain the plan
    fence: int = 0  # the line that opened its code fence
    places: Sequence[Place] = ()  # if it is an `if` or a `for`, of each line in it

    @property
    def number(self) -> int | None:
        return self.item.number if self.item else None

    @property
    def has_no_tool(self) -> bool:
        return self.source.endswith(("...", NO_TOOL)) and not self.places

    @property
    def name_and_call(self) -> tuple[str, str]:
        if self.places:  # in an `if` or a `for`, the spaces have meaning
            return "", self.source.replace("'", '"')
        text = one_spelling(self.source + self.description if self.has_no_tool else self.source)
        name, _, call = text.partition("=")
        return (name, call) if name.isidentifier() else ("", text)


def read_calls(
    lines: Sequence[Line], tools: Container[str] | None, strict: bool, programs: bool
) -> Plan | None:
    """The plan that the calls in a text make, or None if it has no calls.

    With an agent's tools, the text is read as a reply to that agent. Then a name may be used
    again, and a last item that only says what to report is no step. Without `programs`, as under
    the prompts of release 0.1, only plain calls are read, and an `if` is a choice.
    """
    entries = scan(lines, tools is not None, strict, programs)
    blocks = [[entry for entry in entries if entry.source]] if strict else blocks_of_calls(entries)
    if not blocks:
        return None
    in_blocks = {entry.line.number for block in blocks for entry in block}
    prose = [entry for entry in entries if entry.line.number not in in_blocks]
    for entry in entries:
        if (entry.is_quoted or not entry.source) and JSON_PLAN.search(entry.line.text):
            if not (strict or any(map(has_plain_call, blocks))):
                return None  # the calls in backticks only explain the JSON
            raise entry.line.error("there are both calls and a JSON plan. Write the plan once.")
    statements = one_plan(blocks)
    words = [(entry.line, 0) for entry in prose] if strict else list(words_among(statements, prose))
    taken = re.findall(r"\w+", " ".join(line.text for line in lines))
    builtins = {name for name in BUILTINS if name not in (tools or ())} if programs else set()
    defer_until_choice(statements)
    if not any(entry.places for entry in statements):
        try:  # with no tools given, `sum(a, b)` is a step until `for_tools` says otherwise
            reader = Reader(taken, () if tools is None else builtins, tools is not None)
            return read_statements(reader, statements, list(words), tools, strict)
        except PlanError as error:
            if not programs or str(error).endswith(UNUSED):
                raise
    plan = read_statements(ProgramReader(taken, builtins), statements, list(words), tools, strict)
    if stated := only_states_a_value(plan):
        raise next(
            (e for e in statements if e.source.startswith(stated)), statements[0]
        ).line.error(STATED)
    if tools is not None and plan.is_straight:
        reader = ProgramReader(taken, builtins, reuse_names=True)
        plan = read_statements(reader, statements, words, tools, strict)
    try:
        read_notation(str(plan), plan.builtins)  # as a resumed run will have to
    except PlanError:
        raise PlanError("The plan is too intricate. Give its values names, a line each.") from None
    return plan


def only_states_a_value(plan: Plan) -> str:
    """The name in `price = 42`, if the rest is plain calls: a model may have made the figure up."""
    others = [line for line in plan.body if type(line) is not Step]
    stated = [line for line in others if isinstance(line, Assign) and line.how == "="]
    if others != stated or calculates([line.inputs for line in plan.body]):
        return ""
    return next((line.id for line in stated if is_literal(line.value)), "")


def one_spelling(source: str) -> str:
    return "".join(source.split()).replace("'", '"')


def scan(lines: Sequence[Line], is_reply: bool, strict: bool, programs: bool) -> list[Entry]:
    """What each line is. A list item with no call is a step with no tool."""
    text = "\n".join(line.text for line in lines)
    offsets = [0, *accumulate(len(line.text) + 1 for line in lines)]
    entries: list[Entry] = []
    comments: list[str] = []
    fence, steps, has_call = 0, 0, False
    for line in lines:
        item, above = list_item(line), entries[-1] if entries else None
        body = line.text[item.start if item else 0 :].strip()
        if (above and line.number <= above.last) or not line.text.strip():
            comments = []
        elif not (strict or fence or item) and HEADING.match(line.text):
            entries.append(Entry(line, line.number, None))
        elif line.text.lstrip().startswith("#") and not (item and "##" in line.text):
            comments.append(line.text.lstrip("# \t"))
        elif marks := FENCE.fullmatch(line.text):
            if marks["words"]:
                entries.append(Entry(Line(line.number, marks["words"]), line.number, None))
            fence = 0 if fence else line.number
        elif programs and OPENS.match(body):
            source, places, last = cut_block(line, lines, text, offsets)
            if comments and not places[0][1]:
                places[0] = line, " ".join(comments)
            entries.append(Entry(line, last, item, source, fence=fence, places=places))
            comments, steps, has_call = [], steps + len(places), True
        elif programs and body == "pass":
            continue
        elif (
            is_reply
            and has_call
            and ((IF.match(body) and not programs) or is_if_item(item, body, above))
        ):
            steps += 1
            add_choice(entries, Entry(line, end_of_if(line, lines), item, fence=fence), lines)
        else:
            with line.blamed():
                end = offsets[line.number - 1] + len(line.text.rstrip())
                entry = Entry(line, line.number, item, fence=fence)
                found = list(on_line(entry, body, text, end - len(body), programs))
            if above and above.source == NO_TOOL and found[0].source and is_under(found[0], above):
                above.source = ""  # it is a heading for the call below it
            if above and found[0].source == NO_TOOL and is_under(found[0], above):
                found[0].source = ""  # it says more about the line above
            found[0].description = found[0].description or " ".join(comments)
            entries += found
            comments, steps = [], steps + sum(bool(entry.source) for entry in found)
            has_call |= found[0].source not in ("", NO_TOOL)
        limit_steps(steps)
    return entries


def is_if_item(item: Item | None, body: str, above: Entry | None) -> bool:
    """As in `3. If it is late, refund(order)`, but not a bullet in the notes below a plan."""
    in_notes = bool(
        item and item.kind == "bullet" and above and not above.item and not above.source
    )
    return bool(item) and body.startswith("If ") and not in_notes


def is_under(entry: Entry, above: Entry) -> bool:
    return bool(above.item) and (not entry.item or entry.line.indent > above.line.indent + 1)


def on_line(entry: Entry, body: str, text: str, position: int, programs: bool) -> Iterator[Entry]:
    """The statements that start on a line, whose body is at this position in the text."""
    if CONTROL.match(body) or (KEYWORD.match(body) and not entry.item):
        raise PlanError(for_keyword(re.split(r"\W", body)[0]) if programs else NO_STATEMENTS)
    lead = None if CODE.match(body) else LABEL.match(body) or QUOTE.match(body)
    words = lead[0].strip(":：*` ") if lead else ""
    is_quoted = bool(lead and lead.re is QUOTE)
    only_mentions = lead and is_quoted and words and not re.match(r"\w+ *=", body[lead.end() :])
    if not (lead or CODE.match(body)) or (only_mentions and not entry.item):
        is_step = entry.item and not CALL_IN_PROSE.search(body)
        entry.source, entry.description = NO_TOOL if is_step else "", body.replace("**", "")
        yield entry
        return
    position += lead.end() if lead else 0
    while True:
        cut = cut_statement(text, position, bool(entry.item or words), programs)
        entry.last += text.count("\n", position, cut.end)
        source, comment = re.sub(r"(?<=\))[.,]$", "", cut.source), cut.comment
        if not text.startswith(";", cut.end):
            rest, _, note = text[cut.end : cut.end + 999].partition("\n")[0].partition("#")
            rest = rest.replace("<END_OF_PLAN>", "").strip("`*:.,-–—>→/ ")
            words, comment = f"{words} {rest}".strip(), comment or note
        if source:
            found = replace(entry, source=source, description=comment or words)
            yield replace(found, has_words=bool(words), is_quoted=is_quoted and bool(words))
        another = QUOTE.match(text, cut.end + 1) if text.startswith("`", cut.end) else None
        if not (another or text.startswith(";", cut.end)):
            return
        position = another.end() if another else cut.end + 1


def end_of_if(head: Line, lines: Sequence[Line]) -> int:
    """Its last line, by indentation. If its arms are not indented, all the rest may be in them."""
    last = head
    for line in lines[head.number :]:
        if line.text.strip() and not FENCE.fullmatch(line.text):
            is_arm = re.match(r"[\W\d]*+(?i:else|elif|otherwise)\b", line.text)
            if line.indent <= head.indent and not is_arm:
                return len(lines) if re.search(r":\s*(?:#.*)?$", last.text) else last.number
            last = line
    return last.number


def add_choice(entries: list[Entry], choice: Entry, lines: Sequence[Line]) -> None:
    """An `if` cannot be settled before the results exist, so it becomes a step with no tool."""
    written = (line.text for line in lines[choice.line.number - 1 : choice.last])
    parts = (re.sub(r"^\s*(?:\d+[.)] |```\w*)?", "", text).strip() for text in written)
    choice.description = "; ".join(filter(None, parts)).replace(":; ", ": ")
    if entries[-1].source.startswith("choice") and entries[-1].has_no_tool:
        earlier = entries.pop()  # another `if`, or a step that only announced this one
        if "..." not in earlier.line.text:
            choice.description = f"{earlier.description}; {choice.description}"
        choice = replace(choice, line=earlier.line, item=earlier.item)
    taken = {entry.source.partition(" ")[0] for entry in entries if entry.source[:6] == "choice"}
    entries.append(replace(choice, source=f"{new_name('choice', taken)} = ..."))


def blocks_of_calls(entries: list[Entry]) -> list[list[Entry]]:
    """Each list, fence or run of lines with calls. Beside plain calls, quoted ones explain."""
    blocks: list[list[Entry]] = []
    for above, entry in zip([None, *entries], entries, strict=False):
        if not entry.source:
            continue
        last = blocks[-1][-1] if blocks else None
        if last and entry.number is not None and last.number is not None:
            goes_on = entry.number > last.number or entry.line is last.line
        else:
            kinds = {e.item.kind if e.item else e.is_quoted for e in (entry, last) if e}
            goes_on = bool(last and last is above and last.fence == entry.fence and len(kinds) == 1)
        if not goes_on:
            blocks.append([])
        blocks[-1].append(entry)
    with_calls = [b for b in blocks if any(e.source not in (NO_TOOL, "...") for e in b)]
    return list(filter(has_plain_call, with_calls)) or with_calls


def has_plain_call(block: list[Entry]) -> bool:
    return any(entry.source != NO_TOOL and not entry.is_quoted for entry in block)


def one_plan(blocks: list[list[Entry]]) -> list[Entry]:
    """A later block is the same plan again, or it carries the plan on, or else it is an error."""
    if all(restates(blocks[-1], block) for block in blocks[:-1]):
        first, last = ([entry.line.text for entry in block] for block in (blocks[0], blocks[-1]))
        return blocks[0 if first == last else -1]
    plan = [entry for block in blocks for entry in block]
    used_until = dict(zip((entry.line for entry in plan), last_uses(plan), strict=True))
    names, calls = set[str](), dict[str, str]()
    for above, block in pairwise(blocks):
        for name, call in (entry.name_and_call for entry in above):
            names.add(name or call)
            calls[call] = name
        parts = (entry.name_and_call for entry in block)
        repeats = any(n in names or (c in calls and not (n and calls[c])) for n, c in parts)
        restarts = (block[0].number or 0) < (above[-1].number or 0) and block[0].number is not None
        stands_apart = restarts or block[0].fence != above[-1].fence
        if repeats or (stands_apart and used_until[above[-1].line] < block[0].line.number):
            raise block[0].line.error(SECOND_PLAN)
        if above[-1].places and block[0].line.indent > above[-1].line.indent:
            raise block[0].line.error(CUT_OFF_BODY)
        block[0].has_words |= restarts  # a list that starts again may be meant to replace the first
    return plan


def last_uses(plan: list[Entry]) -> list[int]:
    """For each statement, the last line that uses its result or an earlier one."""
    last_use = {word: e.last for e in plan for word in re.findall(r"\w+", e.name_and_call[1])}
    return list(accumulate((last_use.get(entry.name_and_call[0], 0) for entry in plan), max))


def restates(last: list[Entry], earlier: list[Entry]) -> bool:
    """Whether the last block starts with the same calls. Bare calls might be meant twice."""
    pairs = [(a.name_and_call, b.name_and_call) for a, b in zip(earlier, last, strict=False)]
    same = all(a[1] == b[1] and (a[0] == b[0] or not (a[0] and b[0])) for a, b in pairs)
    starts_again = last[0].number is not None and last[0].line.number > earlier[-1].last + 1
    return (
        same
        and len(pairs) == len(earlier)
        and (starts_again or any(a[0] or b[0] for a, b in pairs))
    )


def words_among(plan: list[Entry], prose: list[Entry]) -> Iterator[tuple[Line, int]]:
    """The lines that cannot be skipped, each with the first statement that it may be about."""
    parts = [entry.name_and_call for entry in plan]  # a call with no name might be meant again
    known = {call for name, call in parts if name} | {f"{c.partition('(')[0]}()" for _, c in parts}
    with_arguments = {f"{call.partition('(')[0]}()" for _, call in parts if "()" not in call}
    used_until = last_uses(plan)
    above = 0  # how many statements are above the line
    for entry in prose:
        while above < len(plan) and plan[above].line.number < entry.line.number:
            above += 1
        line, text, before = entry.line, entry.line.text.strip(), plan[above - 1]
        mentions = [  # an explanation may quote the plan, in backticks or with a step's name
            (name, call)
            for name, call in CALL_IN_PROSE.findall(text)
            if not (one_spelling(call) in known and (name or "`" in text or call in with_arguments))
        ]
        if any(name for name, _ in mentions):
            raise line.error(f"there are other words round this call. {SHAPE}")
        is_heading = HEADING.match(text) or text.rstrip("* ").endswith((":", "："))
        below = plan[min(above, len(plan) - 1)]
        if above and line.number == before.last + 1 and line.indent > before.line.indent:
            yield line, above - 1
        elif 0 < above < len(plan):
            counts_on = (below.number or 0) > (before.number or 0) > 0
            goes_on = not is_heading and (counts_on or used_until[above - 1] > line.number)
            yield line, above if goes_on else 0  # "Wait, use this instead" may withdraw all of it
        elif (
            mentions or STRAY.fullmatch(text) or (entry.fence == below.fence > 0 and not is_heading)
        ):
            yield line, above
        elif (
            below.line.number == line.number + 1
            and below.line.indent > line.indent
            and (entry.item or (is_heading and not below.item))
        ):
            yield line, 0  # the first call is indented under it, as under "Only if it is late:"


def read_statements(
    reader: Reader,
    plan: list[Entry],
    words: list[tuple[Line, int]],
    tools: Container[str] | None,
    strict: bool,
) -> Plan:
    body, positions = reader.steps, [0]  # how many steps come before each statement
    sources: list[Entry] = []  # of each line of the body
    values: dict[str, int] = {}  # a name that stands for a value -> the statement that says so
    for index, entry in enumerate(plan):
        if name := read_entry(reader, entry):
            values[name] = index
        drops_print = tools is not None and "print" not in tools and not reader.builtins
        if drops_print and entry.source.startswith("print("):
            body.pop()  # somebody else writes the report
        positions.append(positions[-1] + len(steps_in(body[len(sources) :])))
        sources += [entry] * (len(body) - len(sources))
        limit_steps(positions[-1])
        if entry.has_words:
            words.append((entry.line, index))
    for name in values.keys() & reader.values.keys() - reader.used:
        value, line = reader.values[name], plan[values[name]].line
        if tools is None or strict:
            raise line.error(UNUSED)
        if isinstance(value, Ref) and value.name in tools and value.name not in reader.calls:
            words.append((line, values[name]))  # as in `paid = refund`, with its brackets left out
    first_affected: dict[Line, int] = {}
    for line, index in sorted(words):
        first_affected.setdefault(line, positions[index])
    unread = [Unread(line.text.strip(), line.number, at) for line, at in first_affected.items()]
    while tools is not None and sources and is_closing(sources[-1]):
        body.pop()
        line = sources.pop().line
        unread.append(Unread(line.text.strip(), line.number, None))
    return with_names(body, sources, unread)


def read_entry(reader: Reader, entry: Entry) -> str | None:
    """Add its lines to the plan. If it only names a value, return that name."""
    with entry.line.blamed():
        if entry.source == "..." and not entry.item:
            raise PlanError(NOT_A_CALL)
        if entry.source.startswith("Plan("):
            raise PlanError(f"this is a printed object, not a plan's text. {SHAPE}")
        if not isinstance(reader, ProgramReader):
            return reader.read(entry.source, entry.description)
        own = [(entry.line, entry.description)] * (1 + entry.source.count("\n"))
        reader.read_block(entry.source, entry.places or own)
        return None


def defer_until_choice(plan: list[Entry]) -> None:
    """After `if late: slip = refund()`, a statement that uses `slip` has to be a choice too."""
    undecided: set[str] = set()
    for entry in plan:
        if not undecided.isdisjoint(re.findall(r"\w+", entry.source)) and not entry.places:
            entry.source = NO_TOOL
            entry.description = entry.line.text[entry.item.start if entry.item else 0 :]
        if entry.has_no_tool:
            undecided.update(re.findall(r"(?:^|[:;] )(\w+) = ", entry.description))


def with_names(body: list[Statement], sources: list[Entry], unread: list[Unread]) -> Plan:
    """If no call has a name and each has its own number in the list, it is named after that."""
    steps = [line for line in body if type(line) is Step and line.id == UNNAMED]
    numbers = [entry.number for entry in sources]
    if not len(set(numbers) - {None}) == len(steps) == len(body) > 0:
        return Plan(with_step_names(body), unread)
    steps = [replace(step, id=f"step{n}") for step, n in zip(steps, numbers, strict=True)]
    return link_numbered_calls(steps, [entry.line for entry in sources], unread)


def is_closing(entry: Entry) -> bool:
    """Whether a last item asks for nothing: `5. Report the total`, or `5. ...  # Leave it`."""
    return entry.source == "..." or (
        entry.source == NO_TOOL and bool(CLOSING.match(entry.description))
    )
