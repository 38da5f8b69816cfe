"""The Flask server."""
