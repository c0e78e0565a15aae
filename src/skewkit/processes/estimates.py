"""A maximum in the user's terms: parameters with standard errors, a status, and notes."""

from typing import Any, NamedTuple, cast

import numpy as np

from skewkit.core.arrays import Array
from skewkit.core.results import Table
from skewkit.core.text import listed, number
from skewkit.fitting.likelihood import Row
from skewkit.fitting.search.information import (
    Curvature,
    observed_information,
    parameter_table,
    principal_axes,
)
from skewkit.processes.search import SMALL, Found


class MeanTerms(NamedTuple):
    """The mean's terms: `columns` = [1, transform @ (terms - centre)] has orthonormal rows."""

    names: list[str]
    columns: Array
    centre: Array
    transform: Array


def squarable(sd: float) -> bool:
    """A variance can be beyond the floats when the values are not."""
    return 1e-140 < sd < 1e140


class Estimates:
    """Parameters as functions of the coefficients, the log variance and the likelihood's point."""

    def __init__(self, found: Found, design: MeanTerms) -> None:
        self._likelihood, self._peak, self._design = found.likelihood, found.peak, design
        at, self._first = found.peak.at, found.likelihood.terms + 1
        self._point = np.concatenate([at.coefficients, [np.log(at.variance)], at.point])
        self.sd = float(np.sqrt(at.variance) * found.likelihood.latent.unit)
        self.rows = tuple(self._described(self._point, False))

    def mean(self, point: Array | None = None, *, centred: bool = False) -> Array:
        """The latent mean at the design's centre, and each term's slope."""
        point = self._point if point is None else point
        latent = self._likelihood.latent
        own = point[: self._first - 1] * latent.unit
        level = latent.offset(point[len(point) - latent.size :])
        if centred and not latent.size:  # The offset is constant, and would only cost digits.
            level = 0.0
        return np.append(own[0] + level, own[1:] @ self._design.transform)

    def _described(self, point: Array, centred: bool) -> dict[Row, float]:
        layout, latent, own = self._likelihood.layout, self._likelihood.latent, point[self._first :]
        level, *slopes = self.mean(point, centred=centred)
        found = {Row("intercept" if slopes else "mean"): level - self._design.centre @ slopes}
        found |= {
            Row(f"slope[{name}]"): x for name, x in zip(self._design.names, slopes, strict=True)
        }
        ratio, variance = layout.kernel(own).nugget, np.exp(point[self._first - 1])
        variance = self._likelihood.nugget / ratio if self._likelihood.nugget else variance
        power = 2 if squarable(self.sd) else 1
        names = ("variance", "nugget") if power == 2 else ("sd", "nugget_sd")
        found[Row(names[0], 0)] = (np.sqrt(variance) * latent.unit) ** power
        found |= layout.described(own, self._peak.at.point)
        noise = self._likelihood.nugget or ratio * variance
        found[Row(names[1], 0)] = (np.sqrt(noise) * latent.unit) ** power
        if latent.name.endswith("kappa"):
            found[Row("kappa", 0)] = latent.parameters(own[layout.size :])[0]
        if latent.name == "scaled-kappa":
            found[Row("scale", 0)] = latent.scale(own[layout.size :])
        return found

    def estimates(self, points: Array, *, centred: bool = False) -> Array:
        return np.array([[*self._described(point, centred).values()] for point in points])

    def _information(self, free: Array, steps: Array) -> Array:
        """The observed information if it is cheap and positive definite; else the search's own."""
        likelihood, at, first = self._likelihood, self._peak.at, self._first

        def slopes(point: Array) -> tuple[float, Array]:
            here = at if (point[first:] == at.point).all() else likelihood.evaluate(point[first:])
            return likelihood.unprofiled(here, point[: first - 1], np.exp(point[first - 1]))

        def objective(points: Array) -> tuple[Array, Array]:
            values, gradients = zip(*map(slopes, points), strict=True)
            return np.array(values), np.array(gradients)

        if likelihood.rows <= SMALL:
            wide = 10 * steps
            observed, _ = observed_information(objective, self._point, wide, free, central=True)
            if principal_axes(observed)[0][0] > 1e-6:
                return observed
        return self._peak.information[np.ix_(free, free)]

    def report(self) -> tuple[Table, str, list[str]]:
        """The table of parameters, the status, and notes."""
        likelihood, at = self._likelihood, self._peak.at
        layout, box = likelihood.layout, likelihood.box
        room = np.minimum(at.point - box.lower, box.upper - at.point)
        names = [*map(layout.limit_name, range(layout.size)), "kappa", "scale"]
        held = {name for name, space in zip(names, room, strict=False) if space <= 0}
        if likelihood.latent.size == 2 and at.point[-2] == 0:  # The scale then does nothing.
            room[-1] = 0.0
        room = np.concatenate(
            [np.full(self._first - 1, np.inf), [0 if likelihood.nugget else np.inf], room]
        )
        steps = np.minimum(
            1e-4 / np.sqrt(self._peak.information.diagonal()).clip(1e-300), room / 1e3
        )
        steps[self._first - 1 :] = steps[self._first - 1 :].clip(max=1e-4)
        free = room > 0
        curvature = Curvature(self._information(free, steps), free, steps)
        table, loose = parameter_table(cast(Any, self), self._point, curvature)
        if "damping" in held:  # Then tau is at a limit too.
            rows = ((*row[:2], *[np.nan] * 3) if row[0] == "tau" else row for row in table.rows)
            table = Table(table.header, tuple(rows))
        status, notes = "converged", []
        if held:
            status = "boundary"
            values = [
                f"{row[0]} = {number(row[1])}"
                for row in table.rows
                if row[0].removesuffix("_sd") in held
            ]
            notes.append(f"At a limit of the range: {listed(values)}.")
        if loose:
            notes.append(f"The data does not determine {listed(loose)}.")
        if not self._peak.converged:
            status = "not-converged"
            notes.append(
                "The likelihood was still rising when the search ended; try a simpler model."
            )
        return table, status, notes
