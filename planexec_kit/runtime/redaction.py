"""Keep API keys out of the journal, even when somebody else's error message quotes one."""

import os

KEY_VARIABLES = ("PLANEXEC_API_KEY", "OPENAI_API_KEY")
SHORTEST_KEY = 8  # local servers take a placeholder such as "ollama", which is no secret


def without_keys(text: str) -> str:
    for variable in KEY_VARIABLES:
        if len(key := os.environ.get(variable, "").strip()) >= SHORTEST_KEY:
            text = text.replace(key, f"[{variable}]")
    return text
