"""What differs between the two APIs: one concern a file, listed in `registry`."""
