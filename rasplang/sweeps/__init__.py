"""Training a grid of nets, on local processes or on a Dask cluster."""
