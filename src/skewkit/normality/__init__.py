"""Is it normal? Single tests and one calibrated verdict."""
