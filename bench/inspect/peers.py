"""Writes the inspector's synthetic logs, and times Python on them. Prints each peer's timings as JSON."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.common.chats import Author, openai_call

# Only this workload needs these, so the linters run without them.
orjson: Any = importlib.import_module("orjson")
inspect_log: Any = importlib.import_module("inspect_ai.log")

CHATS = 17_000
SAMPLES = 4_000
# A peer this slow is timed only once.
SLOW_SECONDS = 10


def write_chats(path: Path) -> None:
    author = Author()
    with path.open("w") as file:
        for index in range(CHATS):
            record = {
                "id": f"task-{index}",
                "topic": f"topic-{index % 9}",
                "score": int(author.random.random() < 0.6),
            }
            print(json.dumps(record | {"messages": author.chat(4, openai_call)}), file=file)


def write_eval(path: Path) -> None:
    author = Author()
    samples = [
        {
            "id": index,
            "epoch": 1,
            "input": author.text(2),
            "target": "yes",
            "messages": author.chat(
                50, lambda name, given: {"id": name, "function": "bash", "arguments": given}
            ),
            "scores": {"match": {"value": "C" if author.random.random() < 0.6 else "I"}},
        }
        for index in range(SAMPLES)
    ]
    spec = {
        "task": "synthetic",
        "model": "mockllm/model",
        "created": "2026-01-01T00:00:00",
        "dataset": {},
        "config": {},
    }
    log = inspect_log.EvalLog.model_validate({"status": "success", "eval": spec, "samples": samples})
    inspect_log.write_eval_log(log, str(path))


def score_chats(path: Path) -> float:
    with path.open("rb") as file:
        scores: list[int] = [orjson.loads(line)["score"] for line in file]
    return sum(scores) / len(scores)


def accuracy(samples: list[Any]) -> float:
    return sum(1 for sample in samples if sample.scores["match"].value == "C") / len(samples)


def timed(peer: str, path: Path, score: Callable[[Path], float], repeats: int) -> dict[str, Any]:
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = score(path)
        timings.append({"seconds": time.perf_counter() - start, "answer": answer})
        if timings[-1]["seconds"] > SLOW_SECONDS:
            break
    return {"peer": peer, "path": str(path), "timings": timings}


def main(folder: Path, repeats: int) -> None:
    chats, log = folder / "chats.jsonl", folder / "log.eval"
    for path, write in [(chats, write_chats), (log, write_eval)]:
        if not path.exists():
            write(path)
    peers: list[tuple[str, Path, Callable[[Path], float]]] = [
        ("Python with orjson", chats, score_chats),
        ("Inspect's read_eval_log", log, lambda path: accuracy(inspect_log.read_eval_log(path).samples)),
        (
            "Inspect's summaries only",
            log,
            lambda path: accuracy(inspect_log.read_eval_log_sample_summaries(path)),
        ),
    ]
    print(json.dumps([timed(*peer, repeats) for peer in peers]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
