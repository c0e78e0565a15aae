"""A skew law's centred parameters: its mean, standard deviation and skewness."""

from typing import Self

import numpy as np

from skewkit.core.errors import DataError
from skewkit.distributions.base import quietly
from skewkit.distributions.parameters import Parameter, Values, common_shape
from skewkit.distributions.scale_mixture import HALF_NORMAL_MEAN, UnivariateScaleMixture


class Centred(UnivariateScaleMixture):
    """For families whose skewness rises with the shape."""

    @quietly
    def centred(self) -> dict[str, Values]:
        """The keywords of `from_centred` that give this law."""
        self._require_skewness()
        skewness = _skewness(self._normal_shares()[0], *self._stretch_moments())
        return {
            "mean": self.mean(),
            "sd": self.std(),
            "skewness": self._each(skewness)[()],
            **self._tails(),
        }

    @classmethod
    @quietly
    def from_centred(
        cls, *, mean: Values = 0.0, sd: Values = 1.0, skewness: Values, **tails: Values
    ) -> Self:
        """The law with this mean, standard deviation and skewness. A skew-t also needs `df`."""
        from scipy.optimize.elementwise import find_root

        mean = Parameter("mean").checked(mean)
        sd = Parameter("sd", low=0.0).checked(sd)
        skewness = Parameter("skewness").checked(skewness)
        symmetric = cls(**tails)
        symmetric._require_skewness()
        given = {"mean": mean, "sd": sd, "skewness": skewness, **symmetric._tails()}
        common_shape({name: np.shape(value) for name, value in given.items()})
        moments = symmetric._stretch_moments()
        size, limit = np.broadcast_arrays(abs(skewness), _skewness(1.0, *moments))
        if (beyond := size >= limit).any():
            raise DataError(
                f"The skewness of this {cls.family} must be less than {limit[beyond][0]:.6g} "
                f"in size, not {size[beyond][0]:g}."
            )
        # A skew-normal's skewness starts as a cube, so its cube root is the easier to solve for.
        found = find_root(
            lambda folded, size, *moments: np.cbrt(_skewness(folded, *moments)) - np.cbrt(size),
            (0.0, 1.0),
            args=(size, *moments),
        )
        folded = np.copysign(np.minimum(found.x, np.nextafter(1, 0)), skewness)
        shift = HALF_NORMAL_MEAN * moments[0] * folded
        scale = sd / np.sqrt(moments[1] - shift**2)
        shape = folded / np.sqrt((1 - folded) * (1 + folded))
        keywords = {"loc": mean - scale * shift, "scale": scale, "shape": shape}
        return cls(**keywords, **tails)

    def _stretch_moments(self) -> list[Values]:
        return [self._stretch_moment(order) for order in (1, 2, 3)]

    def _require_skewness(self) -> None:
        if np.any(self._tail_index() <= 3):
            raise DataError("Centred parameters need a finite skewness, so df must be above 3.")


def _skewness(folded: Values, first: Values, second: Values, third: Values) -> Values:
    """The skewness from the weight of |N| and the stretch's moments, exact near symmetry."""
    cubic = 2 * HALF_NORMAL_MEAN**2 * first**3 - third
    moment = HALF_NORMAL_MEAN * folded * (3 * (third - first * second) + cubic * folded**2)
    return moment / (second - (HALF_NORMAL_MEAN * first * folded) ** 2) ** 1.5
