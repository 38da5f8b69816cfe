"""Downriver's own PostgreSQL: connections, migrations and the queue of due work."""
