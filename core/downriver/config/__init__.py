"""Settings from the environment, and downriver.yml."""
