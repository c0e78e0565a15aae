"""Maximum likelihood: fitting one model, and comparing many."""
