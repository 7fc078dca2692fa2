"""The project's files: finding, reading and writing them."""
