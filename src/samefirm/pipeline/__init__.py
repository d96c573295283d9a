"""The stages on disk, resuming, threads or Dask, training and reports."""
