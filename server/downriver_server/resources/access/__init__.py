"""The routes for signing in, people, tokens and permissions."""
