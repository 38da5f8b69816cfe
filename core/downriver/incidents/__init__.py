"""Groups findings by their root cause, and resolves incidents on recovery."""
