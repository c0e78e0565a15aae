"""What every law offers. The public methods check arguments; a family supplies bare formulas.

A family subclasses `Univariate`, `LocationScale` or `Multivariate`, annotates its keywords as
fields, sets `family` and `parameters`, and writes the abstract methods. Those get float arrays,
which may hold NaN, infinities and points outside the support, and run with NumPy's warnings off.
"""

from skewkit.distributions.base.distribution import Distribution as Distribution
from skewkit.distributions.base.distribution import Parametrised as Parametrised
from skewkit.distributions.base.distribution import anchor_of as anchor_of
from skewkit.distributions.base.distribution import binomial_terms as binomial_terms
from skewkit.distributions.base.distribution import elements_at as elements_at
from skewkit.distributions.base.distribution import elements_of as elements_of
from skewkit.distributions.base.distribution import quietly as quietly
from skewkit.distributions.base.distribution import shown as shown
from skewkit.distributions.base.location_scale import LocationScale as LocationScale
from skewkit.distributions.base.multivariate import Multivariate as Multivariate
from skewkit.distributions.base.univariate import Univariate as Univariate
