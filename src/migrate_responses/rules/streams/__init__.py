"""Rules for code that reads a stream."""
