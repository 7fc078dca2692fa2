"""Rules for code that reads a result."""
