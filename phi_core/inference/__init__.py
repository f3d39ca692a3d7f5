"""From a stamp to a posterior. `fitting.fit_model` runs the steps, and each has a module."""
