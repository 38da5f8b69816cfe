"""The durable event log, and the projector that turns it into the lineage graph."""
