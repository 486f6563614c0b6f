"""Runs a policy that the focal lab exported. Usage: python act.py policy.json STATE..."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def apply(layers: list[dict[str, Any]], values: Floats) -> Floats:
    for index, layer in enumerate(layers):
        values = (np.maximum(values, 0) if index else values) @ layer["weights"] + layer["biases"]
    return values


def act(policy: dict[str, Any], state: list[float], generator: np.random.Generator) -> list[float]:
    seen = [(x - c["centre"]) / c["scale"] for x, c in zip(state, policy["states"], strict=True)]
    states = np.tile(seen, (policy["candidates"], 1))
    spread = np.clip(-apply(policy["v_h"], states), *policy["spread_limits"])
    latents = spread * generator.standard_normal((len(states), policy["latents"]))
    latents = np.clip(latents, -policy["latent_clip"], policy["latent_clip"])
    actions = np.tanh(apply(policy["decoder"], np.hstack([states, latents])))
    pairs = np.hstack([states, actions])
    reward = np.minimum(*(apply(twin, pairs)[:, 0] for twin in policy["q_r"]))
    danger = np.maximum(*(apply(twin, pairs)[:, 0] for twin in policy["q_h"]))
    best = np.argmax(np.where(danger <= 0, reward, -np.inf)) if danger.min() <= 0 else np.argmin(danger)
    return [
        float(c["centre"] + c["scale"] * a) for a, c in zip(actions[best], policy["actions"], strict=True)
    ]


if __name__ == "__main__":
    exported = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    print(*act(exported, [float(word) for word in sys.argv[2:]], np.random.default_rng()))
