"""Regenerate tails.json: `python tests/distributions/make_tails.py` (a few minutes).

Each case holds a standard law, a point z, and mpmath's log density and log tails there. With
S(r) = E exp(-U r / 2) and a = shape for z < 0 (a = -shape for z > 0), the probability beyond z is
the integral of S(z^2 (1 + x^2)) / (pi (1 + x^2)) over x > a, and the density is its slope in z.
skewkit only suggests the points, so that they reach probabilities of 1e-100 on both sides.
"""

import json
import math
from pathlib import Path

import mpmath as mp

import skewkit as sk

mp.mp.dps = 30

TAILS = [
    ("Normal", "SkewNormal", {}),
    *(("StudentT", "SkewT", {"df": df}) for df in (0.05, 1.0, 4.5, 60.0, 3000.0, 1e7)),
    *(("Slash", "SkewSlash", {"df": df}) for df in (0.05, 0.5, 2.5, 40.0, 1e4, 1e7)),
    *(
        ("ContaminatedNormal", "SkewContaminatedNormal", {"contamination": c, "precision_ratio": r})
        for c, r in ((0.2, 0.1), (1e-3, 1e-26))
    ),
]
SHAPES = (0.0, 0.6, -4.0, 3000.0, 1e9)
LEVELS = (1e-100, 1e-12, 1e-4, 0.2)


def laplace(name, tails, r, power):
    """E[U**power exp(-U r / 2)]."""
    if "contamination" in tails:
        share, ratio = mp.mpf(tails["contamination"]), mp.mpf(tails["precision_ratio"])
        return share * ratio**power * mp.exp(-ratio * r / 2) + (1 - share) * mp.exp(-r / 2)
    if not tails:
        return mp.exp(-r / 2)
    df = mp.mpf(tails["df"])
    if "Slash" not in name:
        return mp.exp(-(df / 2 + power) * mp.log1p(r / df))
    order = df + power
    if r / 2 > 2 * order + 200:  # The incomplete gamma function is complete to 30 digits.
        return df * mp.gamma(order) * (2 / r) ** order
    if r > 4000 and order > 2000:  # Below exp(-1000), which is nothing beside 1e-100.
        return mp.mpf(0)
    return df / order * mp.exp(-r / 2) * mp.hyp1f1(1, order + 1, r / 2)


def integral(function, start):
    """From `start` to infinity, in log(x - start), over panels that resolve every scale."""
    if start < 0:
        return 2 * integral(function, 0) - integral(function, -start)
    height = function(mp.mpf(start))
    if not height:
        return height

    def along(t):
        return function(start + mp.exp(t)) * mp.exp(t) / height

    heights = {t: along(t) for t in range(-140, 260, 2)}
    top = max(heights.values())
    kept = [t for t, value in heights.items() if value > top * 1e-27]
    edges = range(kept[0] - 2, kept[-1] + 4, 2)
    return height * top * mp.quad(lambda t: along(t) / top, edges, method="gauss-legendre")


def reference(name, tails, shape, z):
    z, start = mp.mpf(z), mp.mpf(shape if z < 0 else -shape)
    beyond = integral(lambda x: laplace(name, tails, z * z * (1 + x * x), 0) / (1 + x * x), start)
    density = integral(lambda x: laplace(name, tails, z * z * (1 + x * x), 1), start)
    logs = mp.log(beyond / mp.pi), mp.log1p(-beyond / mp.pi)
    return [
        float(each) for each in (mp.log(abs(z) * density / mp.pi), *logs[:: 1 if z < 0 else -1])
    ]


def cases():
    for symmetric, skewed, tails in TAILS:
        for shape in SHAPES:
            name, keywords = (skewed, {"shape": shape, **tails}) if shape else (symmetric, tails)
            law = getattr(sk, name)(**keywords)
            points = [*law.ppf(LEVELS), *(law.isf(LEVELS[::2]) if shape else ())]
            points = [float(f"{z:.7g}") for z in points if math.isfinite(z)]
            rows = [[z, *reference(name, tails, shape, z)] for z in points]
            yield json.dumps({"law": name, "keywords": keywords, "z, logpdf, logcdf, logsf": rows})


if __name__ == "__main__":
    Path(__file__).with_name("tails.json").write_text("[\n" + ",\n".join(cases()) + "\n]\n")
