"""What was asked of `fit_process`."""

from dataclasses import dataclass
from numbers import Real

from skewkit.core.errors import DataError, require_choice, require_integer
from skewkit.core.plain import Plain
from skewkit.processes.kernels import KERNELS, SMOOTHEST

WARPS = ("none", "log", "kappa", "scaled-kappa")
ROUGHEST = 0.1


@dataclass(frozen=True)
class Settings(Plain):
    """A `nugget` or `smoothness` of None is estimated."""

    kernel: str
    warp: str
    anisotropic: bool
    solver: str
    nugget: float | None
    smoothness: float | None
    neighbours: int
    two_stage: bool

    def __post_init__(self) -> None:
        require_choice("kernel", self.kernel, KERNELS)
        require_choice("warp", self.warp, (*WARPS, "auto"))
        require_integer("neighbours", self.neighbours, 1, 100)
        if self.nugget is not None and not _within(self.nugget, 0, 1.7e308):
            raise DataError(
                f"nugget must be a variance of 0 or more, or None to estimate it, "
                f"not {self.nugget!r}."
            )
        if self.smoothness is not None and self.kernel != "matern":
            raise DataError(f"Only the matern kernel has a smoothness, not the {self.kernel}.")
        if self.smoothness is not None and not _within(self.smoothness, ROUGHEST, SMOOTHEST):
            raise DataError(
                f"smoothness must be from {ROUGHEST} to {SMOOTHEST:g}, or None to estimate it, "
                f"not {self.smoothness!r}."
            )
        for name in ("nugget", "smoothness"):
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = float(value)


def _within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high
