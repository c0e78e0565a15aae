"""Maximum likelihood: one optimiser, the search over starts, and comparison of models."""
