"""Compares a table with its origin in another source."""
