"""A comparison resumes by running again, with the replies that it has already paid for.

So an edited task, world, agent or goal test is measured afresh, and only new requests are sent.
"""

import json
import time
from collections import Counter
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from planexec_kit import Reply
from planexec_kit.course.whole_file import write_whole
from planexec_kit.errors import UsageError
from planexec_kit.runtime.model import Model


class KeptReplies:
    """Any model, for one run. Each reply is a file in the folder, which all runs share."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model, self.folder = model, folder
        server, settings = getattr(model, "server", ""), getattr(model, "settings", "")
        name = getattr(model, "name", None) or getattr(model, "__name__", None) or repr(model)
        self.whose = f"{name} {server} {settings}"  # only ever hashed: a repr may show a key
        self.asked: Counter[str] = Counter()  # a run that asks twice wants a second reply
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot keep replies in {folder}: {error.strerror}.") from None

    def __call__(self, messages: list[dict[str, Any]], **options: Any) -> Reply:
        request = json.dumps([self.whose, messages, options])
        self.asked[request] += 1
        name = sha256(request.encode()).hexdigest()[:24]
        path = self.folder / f"{name}-{self.asked[request]}.json"
        if path.exists():
            return Reply(**json.loads(path.read_bytes()))
        started = time.perf_counter()
        said = self.model(messages, **options)
        reply = Reply(said) if isinstance(said, str) else said
        if isinstance(reply, Reply):  # the run refuses anything else, and says why
            if reply.seconds is None:
                reply = replace(reply, seconds=time.perf_counter() - started)
            write_whole(path, json.dumps(asdict(reply)).encode())
        return reply
