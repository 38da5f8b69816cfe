"""Decides who is told of an incident, and delivers each alert once."""
