"""Regression with skewed or heavy-tailed errors."""
