"""Provably optimal Bayesian network structure learning: Para-OS on Dask and Zarr."""
