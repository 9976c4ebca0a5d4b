"""Keep API keys out of journals, recordings and errors, even when somebody else quotes one."""

import os
from urllib.parse import quote

KEY_VARIABLES = ("PLANEXEC_API_KEY", "OPENAI_API_KEY")
SHORTEST_KEY = 8  # local servers take a placeholder such as "ollama", which is no secret


def hide(text: str, secrets: list[str], label: str, shortest: int) -> str:
    """The text with `label` in place of each secret, as it is or as an address would spell it."""
    for secret in sorted(secrets, key=len, reverse=True):  # a long one may hold a short one
        if len(secret) >= shortest:
            in_address = quote(secret, safe="", errors="replace")
            text = text.replace(secret, label).replace(in_address, label)
    return text


def without_keys(text: str) -> str:
    """The text with each key that the environment holds replaced by its variable's name."""
    for variable in KEY_VARIABLES:
        text = hide(text, [os.environ.get(variable, "").strip()], f"[{variable}]", SHORTEST_KEY)
    return text
