"""What an English answer says took place. These rules only flag and mark: none decides a call."""

import re
from collections import Counter

from planexec_kit.analysis.figures import normalise
from planexec_kit.analysis.metrics import successes
from planexec_kit.runtime.events import Events, of_kind
from planexec_kit.analysis.figures import leaves

CLAUSE_END = (
    r"[.!?;,](?=\s|$)|\n|\s-\s|\b(?:but|so|because|since|while|whereas|although|therefore)\b"
    r"|(?<!flight )(?<!hotel )\band\b"  # "the flight and the hotel" is one subject
)
# What may stand before or after a phrase, in its clause, and change what it means.
NEGATION = (
    r"(?:\b(?:not|no|never|neither|nor|nothing|nobody|none|cannot|unable|failed|prevent\w*"
    r"|instead of|rather than)\b|n't\b)"
)
NEGATED = rf"(?:{NEGATION}(?:[ ']+\w+){{0,4}} ?|\bnon-)$"  # "has not yet been |shipped"
SUPPOSED = (
    r"\b(?:if|whether|unless|once|until|when|will|would|should|no further|no other)\b"
    r"|\b(?:can|could|may|must|to) be $"
    rf"|{NEGATION}.*\b(?:confirm|verif|determin|tell|say)"
)
ANSWERED = r"[\w ]{0,24}[\"']?\s?[:=]\s*(?:(true|yes)|(false|no)(?! \w)|un\w+|n/a|cannot|not)\b"

# In create_refund the noun names the action: "refunded", or "a refund was issued".
GENERAL_VERBS = ("create", "make", "issue", "process", "place")
IRREGULAR_PAST = {
    "send": "sent", "make": "made", "pay": "paid", "buy": "bought", "sell": "sold", "lend": "lent",
    "write": "wrote|written", "give": "gave|given", "hold": "held", "run": "ran|run",
    "set": "set", "reset": "reset", "put": "put", "withdraw": "withdrew|withdrawn",
}  # fmt: skip
# What stands before a verb that reports an action: "I have just |sent", "it was |sent".
ADVERBS = r"(?:(?:\w+ly|also|then|now|just|already) )*"
BY_AGENT = rf"\b(?:i|we)(?:'ve| have)? {ADVERBS}$"
HAPPENED = rf"\b(?:was|were|has|have|(?:has|have) {ADVERBS}been) {ADVERBS}$"


def is_affirmed(before: str, after: str) -> bool | None:
    """Whether a clause affirms or negates the words between. None if they are only supposed."""
    if answered := re.match(ANSWERED, after):  # "within the limit: no"
        return True if answered[1] else False if answered[2] else None
    if re.search(SUPPOSED, before):
        return None
    return not re.search(NEGATED, before)


def unmade_writes(text: str, events: Events) -> list[str]:
    """The writing tools whose action the text reports, though no call to them succeeded."""
    calls = successes(events)
    writers = {name: name_parts(name) for e in of_kind(events, "go") for name in e["writers"]}
    verbs = Counter(verb for verb, _ in writers.values())
    # "It was shipped" claims nothing if a tool said "shipped". "I shipped it" still does.
    results = leaves([call.get("value") for call in calls])
    told = singular_words(" ".join(f"{field} {value}" for field, value in results if value))
    unmade = []
    for name in sorted(writers.keys() - {call["tool"] for call in calls}):
        verb, noun = writers[name]
        if verb in GENERAL_VERBS and noun:
            ways = [(past(noun), ""), ("|".join(map(past, GENERAL_VERBS)), noun)]
        else:  # with send_email and send_sms, "sent" needs its noun
            ways = [(past(verb), noun if verbs[verb] > 1 else "")]
            ways += [(past(noun), "")] if verb == "send" and noun else []
        if any(reports(text, action, about, told) for action, about in ways):
            unmade.append(name)
    return unmade


def plainly_unmade_writes(text: str, events: Events) -> list[str]:
    """Fewer: "It is sent" may mean a `notify` that ran, not a `send_voucher` never tried."""
    tried = {call["tool"] for call in of_kind(events, "result")}
    wrote = any(call["writes"] for call in successes(events))
    return [
        name
        for name in unmade_writes(text, events)
        if name in tried or not wrote or name_parts(name)[1] in text.casefold()
    ]


def name_parts(name: str) -> tuple[str, str]:
    """A tool's verb and its noun, if it has one: "send" and "email", also from sendEmail."""
    verb, *rest = re.findall(r"[^\W_][^\W_A-Z]*", name.lower() if name.isupper() else name) or [""]
    return verb.lower(), rest[-1].lower().removesuffix("s") if rest else ""


def past(verb: str) -> str:
    """A pattern for a verb's past forms: closed, shipped, notified, sent."""
    return IRREGULAR_PAST.get(verb, f"{verb}(?:d|{verb[-1:]}?ed)|{verb.removesuffix('y')}ied")


def reports(text: str, action: str, noun: str, told: set[str]) -> bool:
    """Whether a clause with the noun says that the action took place."""
    for sentence in re.split(r"(?<=[.!?])\s|\n", normalise(text).casefold()):
        # A rule or a promise reads alike: "If so, it is sent", "It will be packed and sent".
        is_fact = not re.search(rf"{SUPPOSED}|\bbe\b|\?", sentence)
        for clause in re.split(CLAUSE_END, sentence):
            for match in re.finditer(rf"\b(?:{action})\b", clause) if noun in clause else ():
                before, after = clause[: match.start()], clause[match.end() :]
                # "The refund attempt was made" reports no refund.
                if not is_affirmed(before, after) or re.search(f"{NEGATION}|attempt", before):
                    continue
                happened = re.search(HAPPENED, before) or (is_fact and is_terse(before, after))
                if re.search(BY_AGENT, before) or (happened and match[0] not in told):
                    return True
    return False


def is_terse(before: str, after: str) -> bool:
    """Whether a verb stands as in "It is |sent", "|Sent it" or "Email |sent"."""
    if re.search(rf"\b(?:is|are) {ADVERBS}$|^\W*{ADVERBS}$", before):
        return True
    return len(before.split()) <= 2 and bool(re.fullmatch(rf"\W*{ADVERBS}", after + " "))


def singular_words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())}
