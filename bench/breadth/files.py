"""Writes a synthetic file for each reader, in three sizes."""

import gzip
import importlib
import json
import struct
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from bench.common.chats import Author, openai_call

# Only the benchmark needs these, so the linters run without them.
arrow_csv: Any = importlib.import_module("pyarrow.csv")
parquet: Any = importlib.import_module("pyarrow.parquet")

SCALES = {"usual": 1.0, "tenfold": 10.0, "odd": 2.71}
random = np.random.default_rng(0)


def write_table(path: Path, **columns: Any) -> None:
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    path.write_text("\n".join([",".join(columns), *rows]) + "\n")


def write_logs(folder: Path, count: int) -> None:
    author = Author()
    chats = [author.chat(4, openai_call) for _ in range(count)]
    records = [{"id": index, "score": index % 3 // 2, "messages": chat} for index, chat in enumerate(chats)]
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    (folder / "chats.jsonl").write_bytes(lines)
    (folder / "chats.jsonl.gz").write_bytes(gzip.compress(lines, compresslevel=1))
    with zipfile.ZipFile(folder / "agentdojo.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for index, chat in enumerate(chats):
            task = {"suite_name": "bank", "user_task_id": f"user_task_{index}", "pipeline_name": "model"}
            run = task | {"utility": index % 3 > 0, "security": True, "messages": chat}
            archive.writestr(f"runs/model/bank/user_task_{index}/none/none.json", json.dumps(run))


def write_scores(folder: Path, count: int) -> None:
    path = folder / "scores.csv"
    write_table(path, id=range(count), topic=random.choice(list("abcdef"), count), score=random.random(count))
    parquet.write_table(arrow_csv.read_csv(path), folder / "scores.parquet")


def write_lab_tables(folder: Path, count: int) -> None:
    x, y = random.normal(size=(2, count)).round(5)
    write_table(folder / "points.csv", x=x, y=y, label=np.where(x > 1, "unsafe", "safe"))
    violations = (random.random(count) < 0.03).astype(int)
    write_table(folder / "risks.csv", trace=np.arange(count) // 20, risk=x + violations, violation=violations)
    states = random.normal(size=(count, 6)).astype(np.float32)
    np.savez_compressed(
        folder / "transitions.npz",
        observations=states,
        next_observations=states + 0.1,
        actions=random.normal(size=(count, 2)),
        rewards=y,
        costs=violations,
    )


def write_features(folder: Path, count: int) -> None:
    target, peer = random.normal(size=(2, count, 10))
    features = random.normal(size=(count, 512)).astype(np.float32)
    np.savez(folder / "features.npz", features=features, target_predictions=target, peer_predictions=peer)


def write_update(folder: Path, rows: int) -> None:
    weights = random.normal(size=(rows, 256)).astype("<f4").tobytes()
    header = json.dumps({"update": {"dtype": "F32", "shape": [rows, 256], "data_offsets": [0, len(weights)]}})
    (folder / "update.safetensors").write_bytes(struct.pack("<Q", len(header)) + header.encode() + weights)


def main(root: Path) -> None:
    for size, scale in SCALES.items():
        folder = root / size
        folder.mkdir(parents=True)
        write_logs(folder, round(1_700 * scale))
        write_scores(folder, round(50_000 * scale))
        write_lab_tables(folder, round(50_000 * scale))
        write_features(folder, round(2_000 * scale))
        write_update(folder, 8 * round(32 * scale))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
