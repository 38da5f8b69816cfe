"""Answers that join several features, in the shapes that the API serves."""
