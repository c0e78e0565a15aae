"""The whole path in one call: test, fit, rank and explain."""
