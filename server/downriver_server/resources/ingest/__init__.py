"""The routes that take in events and dbt's artifacts, and show what has arrived."""
