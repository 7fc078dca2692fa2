"""Python text as LibCST trees with offsets, parsed one definition at a time."""
