"""Probability laws, one file per family. Nothing here knows about fitting."""
