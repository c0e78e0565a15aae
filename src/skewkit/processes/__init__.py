"""Warped Gaussian processes: maps and forecasts."""
