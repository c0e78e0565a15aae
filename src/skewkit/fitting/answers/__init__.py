"""What follows from a finished fit: intervals, tests, labels and predictions."""
