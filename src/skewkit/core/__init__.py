"""What every layer shares: errors, observations, and how results print and serialise."""
