"""Keeps a running Downriver well: retention, its own metrics and heartbeat, and backups."""
