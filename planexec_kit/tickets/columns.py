"""Which column holds the intent, and which the ticket's text."""

import re
import unicodedata
from functools import lru_cache

from planexec_kit.errors import KitError
from planexec_kit.tickets import options
from planexec_kit.tickets.table import Table, quoted

INTENT_NAMES = re.compile(
    r"(ticket|issue|request|case|contact|conversation)?"
    r"(intent|type|category|categories|tag|label|topic|reason)s?(name|text)?"
    r"|kategorie|cat[ée]gorie|categor[ií]a|typ|tipo|категория|тип|カテゴリー?|種別|分類|类别|分类|类型"
)
LIST_NAMES = re.compile(r"(tags?|labels|categories|topics|intents)(name)?$")
TEXT_NAMES = ("text", "subject", "title", "summary", "message", "description", "body")
# Names that nearly every export has, and that a ticket's cell hardly ever holds.
HEADER_NAMES = re.compile(r"(ticket|issue|case)?(?:(?P<id>id|key|number)|subject|summary)")
BRACKETS = re.compile(r"[()\[\]{}（）［］【】]")
# JSON objects whose fields are the ticket's own. In any other, as in user.type, they are not.
CONTAINERS = re.compile(
    r"(custom)?fields|properties|attributes|meta(data)?|data|details|ticket|issue|node|source"
)


def could_be_intent(name: str, column: str | None) -> bool:
    """Whether a column is the one asked for or, if none was, has a name that intents go by."""
    if column is not None:
        return _plain(column) in (_plain(name), *_readings(name))
    return any(map(INTENT_NAMES.fullmatch, _readings(name)))


def is_header_name(name: str) -> bool:
    return bool(HEADER_NAMES.fullmatch(_plain(name)))


def is_id_name(name: str) -> bool:
    match = HEADER_NAMES.fullmatch(_plain(name))
    return bool(match and match["id"])


def is_wanted(name: str, column: str | None) -> bool:
    return could_be_intent(name, column) or _own_name(name) in TEXT_NAMES


def holds_lists(name: str) -> bool:
    """Whether a comma in this column parts labels (Tags) or belongs to one (Category)."""
    return any(map(LIST_NAMES.search, _readings(name)))


def text_column(table: Table) -> str | None:
    by_own_name = {_own_name(name): name for name in table.columns}
    return next((by_own_name[name] for name in TEXT_NAMES if name in by_own_name), None)


def intent_column(table: Table, column: str | None) -> str:
    """The one column that holds the intent. It never guesses between two."""
    names = [name for name in table.columns if could_be_intent(name, column)]
    if not names:
        raise no_intent_column(table.columns, column)
    if column in names:
        return column
    names = [name for name in names if column and _plain(name) == _plain(column)] or names
    filled = {name for row in table.rows for name in row}
    names = [name for name in names if name in filled] or names[:1]
    names = [name for name in names if _own_name(name) == "intent"] or names
    if len(names) > 1:
        raise KitError(
            f"More than one column could be the intent: {quoted(names)}. "
            f"Choose one with {options.COLUMN}."
        )
    return names[0]


def no_intent_column(columns: list[str], column: str | None) -> KitError:
    problem = "No column looks like the intent (Type, Category, Tags, Labels...)"
    if column is not None:
        problem = f"No column is called {quoted([column])}"
    return KitError(
        f"{problem}. The columns are {quoted(columns, most=30) or 'unnamed'}. "
        f"Name one with {options.COLUMN}, or put a header in the first row."
    )


def _plain(name: str) -> str:
    """A name without case, spaces or punctuation: "Issue Type" and issue_type are the same."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


@lru_cache(maxsize=4096)
def _readings(name: str) -> tuple[str, ...]:
    """What a column may be called. Exports put the real name inside brackets or beside them:
    "Custom field (Request Type)", "Category [list]"."""
    return tuple(_own_name(part) for part in (name, *BRACKETS.split(name)) if part)


@lru_cache(maxsize=4096)
def _own_name(name: str) -> str:
    """A plain name without its wrapping: fields.issuetype.name is "issuetype"."""
    parts = name.casefold().split(".")
    while len(parts) > 1 and parts[-1] in ("name", "value", "nodes"):
        parts.pop()
    if parts[-1] == "intent" or all(CONTAINERS.fullmatch(_plain(p)) for p in parts[:-1]):
        return _plain(parts[-1])
    return _plain(name)
