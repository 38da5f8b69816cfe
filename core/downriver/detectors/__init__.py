"""Pure functions from a metric's history to a verdict with its reason."""
