"""Rewrite the side of a double that takes the request: its resource, signature and checks."""
