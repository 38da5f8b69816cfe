"""Runs detectors and checks over stored facts. The only writer of findings."""
