"""Turn Python's syntax into cells, edges and uses."""
