"""The lineage graph: names and aliases, edges, columns, owners and walks."""
