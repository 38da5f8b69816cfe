"""Collectors and metric history."""
