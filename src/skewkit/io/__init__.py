"""Tables from files, and the bundled example data."""
