"""Takes old events out of the log, except those that the graph is derived from."""
