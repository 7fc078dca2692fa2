"""What differs between the two APIs: one concern a file. Each route in `sites/` lists its own."""
