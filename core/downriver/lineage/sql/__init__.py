"""Lineage read from SQL text."""
