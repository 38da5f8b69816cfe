"""Results as programs read them: JSON, JUnit, GitHub annotations and OpenLineage."""
