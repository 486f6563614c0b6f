"""Synthetic agent chats."""

import json
import random
import string
from collections.abc import Callable
from typing import Any


class Author:
    """Makes chats of invented words, which compress about as well as prose."""

    def __init__(self) -> None:
        self.random = random.Random(0)
        self.words = ["".join(self.random.choices(string.ascii_lowercase, k=2 + n % 7)) for n in range(5_000)]

    def text(self, lines: int) -> str:
        return "\n".join(" ".join(self.random.choices(self.words, k=12)) for _ in range(lines))

    def chat(self, steps: int, call: Callable[[str, dict[str, str]], dict[str, Any]]) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = [{"role": "user", "content": self.text(6)}]
        for step in range(steps):
            calls = [call(f"call_{step}", {"command": self.text(1)})]
            messages.append({"role": "assistant", "content": self.text(3), "tool_calls": calls})
            messages.append({"role": "tool", "tool_call_id": f"call_{step}", "content": self.text(11)})
        return messages


def openai_call(name: str, arguments: dict[str, str]) -> dict[str, Any]:
    return {
        "id": name,
        "type": "function",
        "function": {"name": "bash", "arguments": json.dumps(arguments)},
    }
