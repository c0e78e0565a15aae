"""From many starts to one proven maximum, its status and its standard errors."""
