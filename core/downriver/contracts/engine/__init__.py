"""Runs checks against a warehouse."""
