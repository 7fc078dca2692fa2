"""A support assistant for a small web shop."""
