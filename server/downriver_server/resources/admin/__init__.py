"""The routes for whoever runs the server: its state, its configuration and its connections."""
