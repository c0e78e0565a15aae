"""Compiled special functions, quadrature, blocks and threads."""
