"""Decides who gets in."""
