"""ODCS, SodaCL, dbt tests and SLAs, read into one Check model and run by one engine."""
