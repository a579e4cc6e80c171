"""Prints seeded pairs of curves, each with its BD-rate by the package bjontegaard."""

import json

import bjontegaard
import numpy as np

rng = np.random.default_rng(17)


def curve() -> list[list[float]]:
    """Four to seven rising points, in uneven steps that make the interpolation matter."""
    count = rng.integers(4, 8)
    rates = np.round(200_000 * np.cumprod(rng.uniform(1.05, 3, count)))
    scores = np.round(rng.uniform(40, 45) + np.cumsum(rng.uniform(0.3, 9, count)), 3)
    return [rates.tolist(), scores.tolist()]


cases = []
for _ in range(24):
    anchor, test = curve(), curve()
    percent = bjontegaard.bd_rate(*anchor, *test, method="pchip", require_matching_points=False, min_overlap=0)
    cases.append(json.dumps([anchor, test, percent]))
print("[\n" + ",\n".join(cases) + "\n]")
