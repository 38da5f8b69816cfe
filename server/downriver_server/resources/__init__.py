"""A blueprint and its marshmallow schemas for each resource."""
