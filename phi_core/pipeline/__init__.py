"""The workflow's Python side: settings, the result store, Dask, and one module a rule."""
