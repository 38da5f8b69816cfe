"""The routes for what is measured and checked, and for the settings that decide it."""
