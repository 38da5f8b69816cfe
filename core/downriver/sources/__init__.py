"""Read-only connections to warehouses, one module per dialect."""
