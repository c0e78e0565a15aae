"""Bayesian skew-normal regression by deterministic integration.

`problem` poses the regression in standard coordinates. For a given skewness and precision,
`propagation` integrates the coefficients out. `surface` maps the posterior of those two, and
`nodes` sums over it with a few Gauss nodes. `posterior` runs those steps, and `scores` gives the
criteria afterwards.
"""
