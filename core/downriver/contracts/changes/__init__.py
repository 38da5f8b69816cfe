"""What a proposed change would break: between two contracts, or two dbt manifests."""
