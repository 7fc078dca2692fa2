"""Rules for the client of a call: its SDK, its endpoint, and the code that watches it."""
