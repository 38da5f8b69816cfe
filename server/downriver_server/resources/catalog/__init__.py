"""The routes that read the graph: datasets, jobs, consumers, and what lies between them."""
