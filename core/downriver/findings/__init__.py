"""The Finding, its vocabulary and its table."""
