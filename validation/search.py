"""Whether the default search does as well as a climb from the true parameters, on any seed."""

import numpy as np
from study import over_seeds, print_header, print_row, sample_count

import skewkit as sk
from skewkit.distributions.registry import law_for
from skewkit.fitting.families.scale_mixture.layout import FAMILIES


def random_law(rng, family, dim, components):
    """Groups of unequal size and width, whose locations are at least 3 units apart."""
    tail = {"df": rng.uniform(3, 10) / (2 if "slash" in family else 1)}
    tail |= {"contamination": rng.uniform(0.05, 0.3), "precision_ratio": rng.uniform(0.05, 0.3)}
    law, loc, parts = law_for(family, dim), np.zeros(dim), []
    for _ in range(components):
        way = rng.normal(size=dim) if dim > 1 else np.ones(1)
        loc = loc + rng.uniform(3, 7) * way / np.linalg.norm(way)
        root, scale = rng.normal(size=(dim, dim + 2)), np.exp(rng.uniform(-0.7, 0.5))
        given = {"loc": loc, "shape": 4 * rng.normal(size=dim) / dim**0.5}
        given = {name: value.squeeze() for name, value in given.items()} | tail
        given |= {"scale": scale, "scatter": scale**2 * root @ root.T / (dim + 2)}
        parts.append(law(**{each.name: given[each.name] for each in law.parameters}))
    return sk.Mixture(parts, rng.dirichlet(np.full(components, 6))) if components > 1 else parts[0]


def outcome(seed, dim, components):
    rng = np.random.default_rng([seed, dim, components])
    family = FAMILIES[seed % len(FAMILIES)]
    truth = random_law(rng, family, dim, components)
    data = truth.rvs(rng.choice([300, 1000, 5000]), rng)
    first, second = (sk.fit(data, family, components, seed=start) for start in (0, 1))
    informed = sk.fit(data, family, components, start=truth)
    return first.loglik > informed.loglik - 1e-3, abs(first.loglik - second.loglik) < 1e-3


if __name__ == "__main__":
    count = sample_count(200)
    print_header("Columns", "Components", "As good as from the truth", "Two seeds agree")
    for dim in 1, 2, 4:
        for components in 1, 2, 3:
            shares = np.mean(over_seeds(outcome, count, dim, components), axis=0)
            print_row(dim, components, *(f"{share:.1%}" for share in shares))
