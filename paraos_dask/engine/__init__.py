"""Level graphs on Dask over a Zarr store. Only this layer knows either library."""
