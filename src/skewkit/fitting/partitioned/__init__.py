"""Fitting a Dask array or frame that is larger than memory."""
