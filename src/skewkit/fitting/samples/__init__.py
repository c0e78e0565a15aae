"""Observations as a likelihood wants them: standardised, censored, and summarised."""
